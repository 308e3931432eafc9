"""Users' own problem files."""
