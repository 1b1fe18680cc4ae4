"""Card recognition."""
