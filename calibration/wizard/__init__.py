"""The window of `feltsight calibrate`."""
