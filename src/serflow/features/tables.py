"""Feature tables in Parquet: a row per clip, whose `values` are a list of `steps` equally long vectors."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from serflow.audio import Floats
from serflow.batching import batches_of
from serflow.files import replacing

ROW_GROUP_BYTES = 16 * 2**20


def write_features(path: Path, columns: Sequence[str], rows: Iterable[tuple[str, Floats]]) -> None:
    """Write each clip's features as they come, holding no more than a row group in memory."""
    # Declared free of nulls, so that Parquet need not mark each value as present.
    vector = pa.list_(pa.field("element", pa.float32(), nullable=False), len(columns))
    matrix = pa.list_(pa.field("element", vector, nullable=False))
    schema = pa.schema(
        {"clip": pa.string(), "steps": pa.int32(), "values": matrix},
        {"columns": json.dumps(columns)},
    )
    # Float features neither repeat nor compress, and trying costs more than computing them.
    with (
        replacing(path) as draft,
        pq.ParquetWriter(
            draft, schema, compression="none", use_dictionary=False, write_statistics=False, write_batch_size=2**16
        ) as writer,
    ):
        for group in map(dict, batches_of(rows, lambda row: row[1].nbytes, ROW_GROUP_BYTES)):
            steps = [len(values) for values in group.values()]
            vectors = pa.FixedSizeListArray.from_arrays(np.concatenate(list(group.values())).ravel(), type=vector)
            values = pa.ListArray.from_arrays(np.cumsum([0, *steps], dtype=np.int32), vectors, type=matrix)
            writer.write_table(pa.table([list(group), steps, values], schema=schema))


def read_columns(path: Path) -> list[str]:
    """The names of a vector's entries."""
    return json.loads(pq.read_schema(path).metadata[b"columns"])


def read_steps(path: Path) -> pd.DataFrame:
    """`clip` and `steps`, without reading any values."""
    return pq.ParquetFile(path).read(["clip", "steps"]).to_pandas()


def read_values(path: Path, wanted: np.ndarray) -> Iterator[Floats]:
    """The vectors of the rows that the mask `wanted` selects, in order, as blocks of shape (steps, columns)."""
    file = pq.ParquetFile(path)
    first = 0
    for index in range(file.num_row_groups):
        mask = wanted[first : first + file.metadata.row_group(index).num_rows]
        first += len(mask)
        if mask.any():
            rows = file.read_row_group(index, ["values"], use_threads=False)["values"].chunk(0)
            vectors = rows.flatten()
            block = vectors.flatten().to_numpy().reshape(len(vectors), -1)
            yield block[np.repeat(mask, rows.value_lengths().to_numpy())]
