"""Reads the robots' policies, which are published as pickles, without running anything in them."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from optarena import Array

#: A dense layer: weights (out, in) and biases (out,).
Layer = tuple[Array, Array]


class _Dtype:
    """Stands in for `numpy.dtype`, whose own unpickling can be told to hold objects."""

    def __init__(self, code: str, *flags: object) -> None:
        if code not in ("f2", "f4", "f8", "i4", "i8"):
            raise pickle.UnpicklingError(f"it holds an array of type {code!r}")
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = (">" if state[1] == ">" else "<") + self.code


class _Array:
    """Stands in for `numpy.ndarray`: keeps the bytes, as pickle protocols 2 to 4 give them."""

    def __init__(self, *ignored: object) -> None:
        self.values: Array | None = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, fortran, data = state
        self.values = _from_buffer(data, dtype, shape, "F" if fortran else "C").values


def _from_buffer(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> _Array:
    array = _Array()
    array.values = np.frombuffer(data, dtype.code).reshape(shape, order=order).astype(float)
    return array


def _latin1(text: str, encoding: str) -> bytes:
    return text.encode("latin1")


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        admitted = {
            "_codecs.encode": _latin1,
            "collections.OrderedDict": dict,
            "numpy.dtype": _Dtype,
            "numpy.ndarray": _Array,
            "numpy.core.multiarray._reconstruct": _Array,
            "numpy.core.numeric._frombuffer": _from_buffer,
        }
        if (key := f"{module}.{name}".replace("numpy._core.", "numpy.core.")) not in admitted:
            raise pickle.UnpicklingError(f"it holds {module}.{name}")
        return admitted[key]


def read_policy(path: Path) -> list[Layer]:
    """The three layers of a policy. Raises ValueError, with the reason, for any other file."""
    with path.open("rb") as file:
        try:
            held = _ArraysOnly(file).load()
        except Exception as error:  # a damaged pickle can raise nearly anything
            raise ValueError(f"is not a pickle of arrays alone: {error}") from error
    if not isinstance(held, dict) or not all(
        isinstance(array, _Array) and array.values is not None for array in held.values()
    ):
        raise ValueError("is not a pickle of arrays alone")
    try:
        layers = [
            (held[f"{layer}.weight"].values, held[f"{layer}.bias"].values)
            for layer in (f"base_network.network.{i}" for i in (0, 2, 4))
        ]
    except KeyError as error:
        raise ValueError(f"has no array {error}") from error
    inputs = layers[0][0].shape[1:]
    for weight, bias in layers:
        if weight.ndim != 2 or weight.shape != bias.shape + inputs:
            raise ValueError("has layers whose shapes do not fit together")
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise ValueError("has weights that are not finite")
        inputs = bias.shape
    return layers
