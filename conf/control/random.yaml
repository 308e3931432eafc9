# As many entries as the memory would give, chosen at random.
_target_: musexp.memory.controls.RandomEntries
