"""The table profile: its schema and its file format."""
