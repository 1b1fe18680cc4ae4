"""Table calibration: the geometry solver, the profile draft and the set-up wizard."""
