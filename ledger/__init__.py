"""Stored rounds, users and recordings."""
