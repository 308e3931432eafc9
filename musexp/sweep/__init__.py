"""Many experiments as the jobs of one command."""
