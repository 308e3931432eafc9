"""Plain data and the small helpers that every layer uses."""
