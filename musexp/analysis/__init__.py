"""Statistics, tables, figures and the viewer. Reads records and never calls a model."""
