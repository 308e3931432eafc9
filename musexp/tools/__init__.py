"""What a ReAct agent can call."""
