"""Cameras, table geometry and the card and chip readers. Knows no game."""
