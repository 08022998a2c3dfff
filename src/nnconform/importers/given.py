"""Reads what the user wrote after --input: sizes, a scalar, or the data in an .npy or .npz file."""

import math
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from nnconform.core.errors import CannotRun, some, unknown_name
from nnconform.importers.made_up import Array, ModelInput

MOST_ELEMENTS = 2**28
Given = tuple[int, ...] | Array
_FORMS = "NAME=1,3,224,224, NAME=NUMBER for a scalar, NAME=FILE.npy or FILE.npz"
_TOO_LARGE = f"more than the limit of {MOST_ELEMENTS:,} elements"


class _Wrong(Exception):
    """What is wrong with one option."""


def read_options(options: Sequence[str], inputs: Mapping[str, ModelInput]) -> dict[str, Given]:
    given: dict[str, Given] = {}
    for option in options:
        try:
            for wanted, value in _read_option(option, inputs):
                if wanted.name in given:
                    raise _Wrong(f"{wanted.name!r} is given twice; keep one")
                _check_shape(wanted, shape_of(value))
                given[wanted.name] = value
        except _Wrong as error:
            raise CannotRun(f"--input={option[:200]}: {error}") from None
    return given


def shape_of(given: Given) -> tuple[int, ...]:
    return given if isinstance(given, tuple) else given.shape


def _read_option(option: str, inputs: Mapping[str, ModelInput]) -> Iterator[tuple[ModelInput, Given]]:
    # Both a name and a path may hold "=", so the model's names decide where to cut.
    cuts = [(option[: sign.start()], option[sign.end() :]) for sign in re.finditer("=", option)]
    for name, value in reversed(cuts):
        if wanted := inputs.get(name) or inputs.get(name.strip()):
            yield wanted, _read_value(value.strip(), wanted)
            return
    if option.lower().endswith(".npz") and (not cuts or Path(option).expanduser().exists()):
        for name, array in _load(option).items():
            if name not in inputs:
                raise _Wrong(f"it holds an array for the {unknown_name('input', name, inputs)}")
            yield inputs[name], _as_type(array, inputs[name])
    elif cuts:
        raise _Wrong(unknown_name("input", cuts[0][0].strip(), inputs))
    else:
        raise _Wrong(f"expected {_FORMS}")


def _read_value(value: str, wanted: ModelInput) -> Given:
    if value.lower().endswith((".npy", ".npz")):
        arrays = _load(value)
        if wanted.name not in arrays and len(arrays) > 1:
            raise _Wrong(f"it holds {some(list(arrays))}, and no array named {wanted.name!r}")
        return _as_type(arrays.get(wanted.name, next(iter(arrays.values()))), wanted)
    holds_one = wanted.dims is not None and all(dim == 1 for dim in wanted.dims)
    if holds_one and (scalar := _read_scalar(value)) is not None:
        return _as_type(scalar, wanted).reshape([1] * len(wanted.dims or ()))
    dims = re.split(r"\s*[,xX]\s*|\s+", inner) if (inner := value.strip("[]() ,")) else []
    if not all(re.fullmatch("[0-9]{1,18}", dim) for dim in dims) or len(dims) > 32:
        raise _Wrong("expected a number" if holds_one else f"expected sizes or data, as in {_FORMS}")
    if math.prod(int(dim) or 1 for dim in dims) > MOST_ELEMENTS:
        raise _Wrong(_TOO_LARGE)
    return tuple(map(int, dims))


def _read_scalar(value: str) -> Array | None:
    if value.lower() in ("true", "false"):
        return np.array(value.lower() == "true")
    try:
        number = float(value)
    except ValueError:
        return None
    if re.fullmatch(r"[-+]?[0-9]{1,18}", value):
        return np.array(int(value))
    return np.array(int(number) if number.is_integer() and abs(number) < 2**53 else number)


def _load(name: str) -> dict[str, Array]:
    path = Path(name).expanduser()
    try:
        stored = np.load(path, mmap_mode="r")
        if isinstance(stored, np.ndarray):
            return {"": stored}
        with stored:
            if any(member.file_size > 8 * MOST_ELEMENTS for member in stored.zip.infolist()):
                raise _Wrong(_TOO_LARGE)
            arrays = dict(stored)
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        raise _Wrong(getattr(error, "strerror", None) or "not an array that NumPy saved") from None
    if not arrays or not all(isinstance(each, np.ndarray) for each in arrays.values()):
        raise _Wrong("not arrays that NumPy saved")
    return arrays


def _as_type(array: Array, wanted: ModelInput) -> Array:
    if array.size > MOST_ELEMENTS:
        raise _Wrong(_TOO_LARGE)
    both_whole = array.dtype.kind in "biu" and wanted.dtype.kind in "biu"
    if not both_whole and not np.can_cast(array.dtype, wanted.dtype, "same_kind"):
        raise _Wrong(f"{wanted.name!r} takes {wanted.dtype}, not {array.dtype}")
    converted = np.array(array, wanted.dtype, order="C")
    if both_whole and not np.array_equal(converted, array):
        raise _Wrong(f"{wanted.name!r} takes {wanted.dtype}, and a value does not fit that")
    return converted


def _check_shape(wanted: ModelInput, shape: tuple[int, ...]) -> None:
    if wanted.is_sequence:
        raise _Wrong("this input is not a tensor")
    if wanted.dims is None:
        return
    fixed = [(dim, size) for dim, size in zip(wanted.dims, shape, strict=False) if isinstance(dim, int)]
    if len(wanted.dims) != len(shape) or any(dim != size for dim, size in fixed):
        takes = ", ".join(str(dim or "?") for dim in wanted.dims)
        raise _Wrong(f"{wanted.name!r} takes [{takes}], not {list(shape)}")
