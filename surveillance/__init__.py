"""The review window: search, playback, annotations, reports and evidence."""
