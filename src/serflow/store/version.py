"""The version of the layout of `<results>/store`."""

from pathlib import Path

from serflow.errors import SerflowError
from serflow.files import read_json, write_json
from serflow.store.damage import discard, is_readable

FORMAT = 1


def claim_store(results: Path) -> None:
    """Mark a store that has no readable mark with this format, and refuse one that a later release wrote."""
    marker = results / "store" / "format.json"
    found = read_json(marker) if is_readable(marker) else None
    if not isinstance(found, int):
        if marker.exists():
            discard(results, marker)
        write_json(marker, FORMAT)
    elif found > FORMAT:
        raise SerflowError(f"{results} has format {found}, and this serflow reads {FORMAT}. Upgrade serflow.")
