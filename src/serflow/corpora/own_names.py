"""Naming the utterances of a corpus whose file names may repeat."""

import posixpath

import pandas as pd


def utterance_names(paths: pd.Series) -> pd.Series:
    """The files' stems if those differ, or else as much of their paths as it takes."""
    distinct = paths.drop_duplicates()
    shared = posixpath.commonprefix(distinct.tolist()).rpartition("/")[0]
    whole = distinct.str.removeprefix(f"{shared}/")
    bare = whole.map(lambda path: posixpath.splitext(path)[0])
    names = next((names for names in (bare.map(posixpath.basename), bare) if names.is_unique), whole)
    return paths.map(dict(zip(distinct, names.str.normalize("NFC"), strict=True))).astype("str")
