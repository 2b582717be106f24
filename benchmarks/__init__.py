"""Measurements of speed and accuracy. See docs/speed.md and docs/accuracy.md."""
