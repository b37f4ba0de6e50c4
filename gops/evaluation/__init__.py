"""Tells an author about a bot: `gops check` and `gops compare`."""
