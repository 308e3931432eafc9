"""One loader for each benchmark, and the splits."""
