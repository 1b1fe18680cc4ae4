"""Long-running processes for a table and for a floor."""
