# Split 3:1, as in DG-Mem. The authors' headline is the mean of a standard_10 run and a vision run.
_target_: musexp.benchmarks.mmmu.MMMUPro
name: mmmu_pro
variant: standard_10  # Or standard_4, or vision.
