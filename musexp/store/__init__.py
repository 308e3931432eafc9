"""Calls, vectors, banks and runs on disk."""
