"""The parts of `champion`. docs/explanation/champion.md explains how they work together."""
