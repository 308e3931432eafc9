"""The Hydra configs, installed as `musexp.conf`."""
