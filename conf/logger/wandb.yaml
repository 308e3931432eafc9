_target_: musexp.runners.wandb_tracker.WandbTracker
project: musexp
entity: null
mode: auto  # online if you are logged in, otherwise offline; WANDB_MODE comes first
