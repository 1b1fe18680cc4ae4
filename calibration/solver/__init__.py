"""Solves camera poses and the layout's position from calibration targets."""
