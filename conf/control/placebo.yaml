# Irrelevant text as long as the advice.
_target_: musexp.memory.controls.Placebo
