"""Per-camera processing, health checks and drift detection."""
