"""Chip recognition."""
