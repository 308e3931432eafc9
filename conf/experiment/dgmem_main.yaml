defaults: [paper/dgmem@_here_, _self_]

description: DG-Mem against no memory and against ViLoMem, frozen and online, on four backbones and three benchmarks.
jobs:
  - memory=none,vilomem,dgmem
  - memory=vilomem protocol=online
report:
  protocol: {memory.retrieval.alpha: 0.8}
  published: {paper: DG-Mem, table: main results}
