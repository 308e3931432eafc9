"""Backbones and embedders."""
