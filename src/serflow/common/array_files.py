"""Writing arrays as safetensors, which hold no code."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy

from serflow.common.files import replacing


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], metadata: dict[str, str] | None = None) -> None:
    # The library writes an array's memory as it lies, whatever its strides.
    laid_out = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.numpy.save(laid_out, metadata))
