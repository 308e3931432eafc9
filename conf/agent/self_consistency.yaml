_target_: musexp.agents.self_consistency.SelfConsistency
votes: 5
temperature: 0.7
tools: {}  # each vote is a chain of thought; 'agent.tools=${tools}' makes it a ReAct episode
max_pixels: null
