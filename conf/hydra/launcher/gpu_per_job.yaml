# One machine: a worker for each GPU, which sees only that GPU and keeps its models loaded from job to job.
defaults:
  - joblib

n_jobs: -1  # as many as there are GPUs; with fewer, each gets several
batch_size: 1
