"""The ways of solving a problem."""
