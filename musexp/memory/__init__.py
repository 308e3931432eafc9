"""The memory methods, their banks and the index."""
