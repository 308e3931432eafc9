"""Lightning drives the passes over data."""
