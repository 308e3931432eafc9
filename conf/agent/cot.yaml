_target_: musexp.agents.cot.ChainOfThought
max_pixels: null  # the policy's image size; null sends pictures as they are
