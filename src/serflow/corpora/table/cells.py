"""What the text in a table's cells means. Each function takes a column that is indexed by line number."""

import re

import numpy as np
import pandas as pd

from serflow.errors import SerflowError

BLANKS = ["", "-", "?", "na", "n/a", "#n/a", "nan", "null"]
SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "devel", "development"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def refuse(wrong: pd.Series, column: pd.Series, problem: str) -> None:
    if wrong.any():
        line = wrong.idxmax()
        raise SerflowError(f"line {line}: {column.name} is {column[line]!r}, {problem}")


def emotions(column: pd.Series) -> pd.Series:
    """Each cell's emotions, in lower case."""

    def parse(cell: str) -> tuple[str, ...]:
        names = (
            ()
            if cell in BLANKS
            else (" ".join(name.strip(" .[]'\"").split()) for name in re.split(r"[+,;|/\n]|' '", cell))
        )
        return tuple(sorted(set(filter(None, names))))

    return column.str.normalize("NFKC").str.lower().map(parse).astype(object)


def names(column: pd.Series) -> pd.Series:
    """Null where empty. Spellings that differ only in case or spaces are one name, or a speaker would be two."""
    spaced = (
        column.str.split().str.join(" ").astype("str").mask(column.str.lower().isin(["", "n/a", "#n/a", "nan", "null"]))
    )
    commonest = pd.Series(
        spaced.value_counts().sort_index().sort_values(ascending=False, kind="stable").index, dtype="str"
    )
    return spaced.str.casefold().map(commonest.groupby(commonest.str.casefold()).first()).astype("str")


def speakers(column: pd.Series) -> pd.Series:
    found = names(column)
    if found.notna().any():
        refuse(found.isna(), column, "but other rows name one. Fill it in on every row, merged cells too.")
    number = found.str.extract(r"^0*(\d+)(?:[.,]0+)?$")[0]
    twice = found.groupby(number).transform("nunique") > 1
    refuse(twice, column, "and the same number is also written in another way. Write one speaker alike everywhere.")
    return found


def seconds(column: pd.Series) -> pd.Series:
    """From 75.5, 75,5, 1:15.5 or 0:01:15.5. NaN where empty."""
    parts = column.str.replace(",", ".").str.extract(
        r"^(?:0 days )?(?:(?:(\d+):)?(\d+):)?(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*s?$"
    )
    refuse(parts[2].isna() & ~column.str.lower().isin([*BLANKS, "nat"]), column, "not a time such as 75.5 or 1:15.5.")
    numbers = parts.astype(float)
    return (numbers.fillna(0) @ np.array([3600, 60, 1])).where(numbers[2].notna()).round(6)


def splits(column: pd.Series) -> pd.Series:
    found = column.str.lower().map(SPLITS).astype("str")
    refuse(found.isna(), column, "not train, validation or test. If it means something else, rename the column.")
    return found
