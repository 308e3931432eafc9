"""Embedders: states as unit vectors."""
