# A Slurm array with a task for each job. One that runs out of time is queued again, and resumes from its stored calls.
defaults:
  - submitit_slurm

timeout_min: 240
max_num_timeout: 12
gpus_per_node: 1  # null where every model is behind an endpoint
cpus_per_task: 8
mem_gb: 64
array_parallelism: 16
