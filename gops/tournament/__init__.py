"""Tournaments: who plays whom, and the runner that plays it."""
