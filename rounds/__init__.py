"""Readings over time become a round: phases, wagers, alerts. No Qt."""
