"""JSON and arrays in one checksummed file or blob. Reading one runs no code."""

import io
import json
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def pack(facts: object, /, **arrays: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    np.savez(file, allow_pickle=False, _facts=text, **arrays)
    return file.getvalue()


def unpack(blob: bytes) -> tuple[Any, Arrays]:
    """Half precision is widened. Raises ValueError if `blob` is damaged or is something else."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(blob)) as file:
            assert file.zip
            if any(part.compress_type for part in file.zip.infolist()):
                raise ValueError("compressed, so it could be of any size")
            arrays = {k: a.astype("f4") if a.dtype == "f2" else a for k, a in file.items()}
        return json.loads(np.asarray(arrays.pop("_facts")).tobytes()), arrays
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        EOFError,
        MemoryError,
        AttributeError,
    ) as error:
        raise ValueError(str(error)) from error
