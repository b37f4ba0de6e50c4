"""Tells an author about a bot: `gops check`, `gops compare` and `gops exploit`."""
