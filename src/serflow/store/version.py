"""The version of the layout of `<results>/store`."""

from pathlib import Path

from serflow.errors import SerflowError
from serflow.files import read_json, write_json

FORMAT = 1


def claim_store(results: Path) -> None:
    """Mark a new store with this format, and refuse one that a later release wrote."""
    marker = results / "store" / "format.json"
    if not marker.exists():
        write_json(marker, FORMAT)
    elif (found := read_json(marker)) > FORMAT:
        raise SerflowError(f"{results} has format {found}, and this serflow reads {FORMAT}. Upgrade serflow.")
