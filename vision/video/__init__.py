"""Frames from files, USB cameras and RTSP streams."""
