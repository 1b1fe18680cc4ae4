"""Rounds from a view with no profile: hands, the dealer and zones come from the cards."""
