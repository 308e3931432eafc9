"""Models that run in this process. Only `backbone` and `hardware` can be imported without torch."""
