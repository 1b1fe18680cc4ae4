"""Trains the shipped models. Requires the `train` extra."""

import os

import platformdirs

# Read when Ultralytics is first imported: no telemetry, no installs, no shared settings file.
os.environ["YOLO_OFFLINE"] = "1"
os.environ["YOLO_AUTOINSTALL"] = "false"
os.environ["YOLO_VERBOSE"] = "false"
os.environ["YOLO_CONFIG_DIR"] = platformdirs.user_cache_dir("feltsight", ensure_exists=True)
