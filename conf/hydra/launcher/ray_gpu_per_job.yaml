# A Ray task with one GPU for each job. All nodes must see the workspace and the data at the same paths.
defaults:
  - ray

ray:
  init:
    address: null  # joins the cluster that `ray start` made, or else starts Ray on this machine
  remote:
    num_gpus: 1
    max_retries: 3  # after a worker dies; the job resumes from its stored calls
