"""Reads and tracks the zones of a profile."""
