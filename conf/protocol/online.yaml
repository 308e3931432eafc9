# Learns from each test problem after scoring it, so the run uses test labels.
name: online
window: 8  # problems solved between updates, whatever the concurrency; ours
start: empty  # or `trained`, to build on the training split first; `bank=ID` starts from a saved bank
