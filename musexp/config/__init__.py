"""From overrides to a checked, typed config, before any work."""
