# MuSEAgent's Reflexion row, as we read it. memory=reflexion is the algorithm that bears the name.
defaults:
  - trajectory

name: trajectory_reflexion
build:
  origin: failures  # ours
