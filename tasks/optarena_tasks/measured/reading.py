"""From a landscape's file to its space, designs and scores."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from optarena import Array, Categorical, Ordinal, Space
from optarena_tasks.measured.catalog import Landscape


def read_landscape(landscape: Landscape, path: Path) -> tuple[Space, Array, Array]:
    """The measured rows. The file has passed its checksum, so its form is known."""
    if landscape.factors:
        table = _read(path, landscape.factors.split(), landscape.score)
        columns = {name: table[name].to_numpy() for name in landscape.factors.split()}
        y = table[landscape.score].to_numpy()
    else:
        # A row of a binding table scores an 8-mer and its reverse complement.
        strands = ["8-mer", "reverse"] if landscape.family == "dna" else ["sequences"]
        table = _read(path, strands, landscape.score)
        words = np.concatenate([table[name].to_numpy().astype("S") for name in strands])
        columns = {
            f"p{i}": c for i, c in enumerate(words.view(np.uint8).reshape(len(words), -1).T, 1)
        }
        y = np.tile(table[landscape.score].to_numpy(), len(strands))
    variables: list[Categorical | Ordinal] = []
    x = []
    for name, column in columns.items():
        values, codes = np.unique(column, return_inverse=True)
        if len(values) > 1:  # a position with one letter is no variable
            labels = [chr(v) for v in values] if column.dtype == np.uint8 else values.tolist()
            ordered = not isinstance(labels[0], str)
            variables.append(Ordinal(name, labels) if ordered else Categorical(name, labels))
            x.append(column if ordered else codes)
    measured = np.isfinite(y)
    return Space(variables), np.column_stack(x)[measured], y[measured]


def _read(path: Path, columns: list[str], score: str) -> Any:
    binding = "reverse" in columns  # whose header has "8-mer" twice
    names = [*columns, "E-score", "Median", "Z-score"] if binding else None
    types = {score: pa.float64(), "sequences": pa.string()}  # bits may start with zeros
    return csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False, column_names=names, skip_rows=int(binding)),
        csv.ParseOptions(delimiter="\t" if binding else ","),
        csv.ConvertOptions(column_types=types, include_columns=[*columns, score]),
    )
