"""The coach: advice on a position, and reviews of the bids that were made."""
