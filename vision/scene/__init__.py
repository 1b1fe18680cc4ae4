"""Follows the cards in a view that has no profile."""
