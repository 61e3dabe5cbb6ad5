import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.timing import HEADER

USUAL = [
    *("peer", "api", "predict", "ready", "capsnet", "frames", "fusion", "windows", "kernel_classifier"),
    *("commands", "reuse", "own_data", "report"),
]
LONG = ["overhead", "memory", "copies", "full_size"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--only", nargs="+", choices=USUAL + LONG, default=USUAL, help=f"default: all but {LONG}")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder with emodb and noisex92")
    arguments = parser.parse_args()
    print(HEADER)
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            for line in importlib.import_module(f"benchmarks.{name}").compare(arguments.data.absolute(), Path(scratch)):
                print(line, flush=True)
