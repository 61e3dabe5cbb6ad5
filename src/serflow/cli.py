"""The `serflow` command."""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

from serflow.errors import SerflowError


def main() -> None:
    parser = argparse.ArgumentParser(prog="serflow", description="Speech emotion recognition pipeline.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", add_help=False, help="run the workflow here; arguments go to snakemake")
    ui = commands.add_parser("ui", help="open the results in MLflow; further arguments go to `mlflow server`")
    ui.add_argument("--results", type=Path, default=Path("results"), help="the results folder (default: results)")
    arguments, rest = parser.parse_known_args()
    try:
        if arguments.command == "run":
            _become("snakemake", "--snakefile", str(_snakefile()), *rest)
        _serve(arguments.results.expanduser().absolute(), rest)
    except SerflowError as error:
        sys.exit(f"serflow: {error}")


def _snakefile() -> Path:
    installed = Path(__file__).with_name("pipeline") / "Snakefile"
    return installed if installed.exists() else Path(__file__).parents[2] / "Snakefile"


def _serve(results: Path, arguments: list[str]) -> NoReturn:
    if not (results / "store" / "ledger").exists():
        raise SerflowError(f"{results} holds no runs. Run an experiment first, or name another results folder.")
    from serflow.tracking.location import tracking_uri
    from serflow.tracking.sync import sync

    sync(results, tracking_uri(results))
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    store = [
        "--backend-store-uri",
        tracking_uri(results),
        "--artifacts-destination",
        str(results / "mlartifacts"),
    ]
    _become("mlflow", "server", *store, "--workers", "1", *arguments)


def _become(module: str, *arguments: str) -> NoReturn:
    os.execv(sys.executable, [sys.executable, "-m", module, *arguments])


if __name__ == "__main__":
    main()
