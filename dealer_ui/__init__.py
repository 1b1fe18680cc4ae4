"""The dealer screen."""
