"""Removes camera vibration and lighting changes from frames."""
