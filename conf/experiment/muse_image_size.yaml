defaults: [paper/muse@_here_, _self_]

description: MuSEAgent's gain at the image size of its authors' code, and at 4 and 16 times as many pixels.
jobs:
  - memory=none,muse agent.max_pixels=100352,401408,1605632
report:
  protocol: {agent.max_pixels: [100352, 401408, 1605632]}
