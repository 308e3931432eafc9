"""Experience memory for frozen multimodal agents."""
