"""Synthetic training scenes."""
