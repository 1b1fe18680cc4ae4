"""Renderers for cards, chips and arms, shared by the simulator and the training scenes."""
