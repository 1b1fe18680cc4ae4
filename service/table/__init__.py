"""The service that runs one table."""
