"""Extraction, then the cascade: match, symbolic, judge."""
