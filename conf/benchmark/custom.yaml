# Your own problems. docs/custom-problems.md describes the formats and the other settings.
_target_: musexp.benchmarks.custom.benchmark.Custom
name: custom
path: ???
