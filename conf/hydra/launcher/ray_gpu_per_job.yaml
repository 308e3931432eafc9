# A Ray task with one GPU for each job. All nodes must see the workspace and the data at the same paths.
defaults:
  - ray

ray:
  init:
    address: null  # starts Ray on this machine; `auto` joins a running cluster
  remote:
    num_gpus: 1
    max_retries: 3  # after a worker dies; the job resumes from its stored calls
