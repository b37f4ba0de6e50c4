"""Reads finished tournaments back from their folders. No bot is run."""
