import os

from hypothesis import settings

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")

settings.register_profile("musexp", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("musexp")

pytest_plugins = ["tests.support.fixtures"]
