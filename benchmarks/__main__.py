import argparse
import importlib
import tempfile
from pathlib import Path

BENCHMARKS = ["capsnet", "frames", "fusion", "windows", "memory", "rerun"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder with emodb and noisex92")
    arguments = parser.parse_args()
    print("| work | serflow | plain | ratio |\n| --- | --- | --- | --- |")
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            for line in importlib.import_module(f"benchmarks.{name}").compare(arguments.data.absolute(), Path(scratch)):
                print(line, flush=True)
