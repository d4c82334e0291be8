"""A compute-bound job of 3 s, or half that with --bf16. Its steps are NVTX ranges."""

import contextlib
import os
import sys

import fake_training

annotate = contextlib.nullcontext
if "NVTX_INJECTION64_PATH" in os.environ:  # it is slow to import, which a fast clock magnifies
    from nvtx import annotate

fake_training.train(["compute", 15 if "--bf16" in sys.argv else 30], lambda: annotate("step"))
