"""Starts a job's script. Garbage collection waits for `run_job`, since it would add a fifth to the imports."""

import gc
import runpy
import sys

if __name__ == "__main__":
    gc.disable()
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
    # Nor is there anything to collect at the end.
    gc.freeze()
