"""Rendered tables with ground truth."""
