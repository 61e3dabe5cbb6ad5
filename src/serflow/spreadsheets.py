"""Tables as CSV files that are safe to open in a spreadsheet, and back."""

import re
from pathlib import Path

import pandas as pd

from serflow.files import replacing

_FORMULA = r"^(?=[=+\-@\t\r])(?!-\d+(?:\.\d+)?$)"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    with replacing(path) as draft:
        as_spreadsheet_text(table).to_csv(draft, index=False)


def as_spreadsheet_text(table: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(exclude="number")
    guarded = {column: text[column].astype(object).replace(_FORMULA, "'", regex=True) for column in text}
    return table.assign(**guarded).rename(columns=lambda name: re.sub(_FORMULA, "'", str(name)))


def read_metrics(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    for column in ("emotion", "predicted"):
        table[column] = table[column].str.replace(r"^'([=+\-@\t\r])", r"\1", regex=True)
    return table.assign(value=pd.to_numeric(table["value"]))
