"""Tells what kind of model a file holds, and names the kinds that cannot be checked."""

from enum import Enum
from pathlib import Path

from nnconform.core.errors import CannotRun

_EXPORT = "export it to ONNX, or convert it with converter_lite and check the .ms file"
_BY_START = {
    b"version https://git-lfs": "a Git LFS pointer, not the model; run `git lfs pull`",
    b"\x89HDF": f"a Keras or HDF5 file; {_EXPORT}",
    b"GGUF": f"a GGUF file; {_EXPORT}",
    b"\x93NUMPY": "a NumPy array, not a model; give it with --input",
    b"\x1f\x8b": "a gzip archive; unpack it",
    b"<!doctype html": "a web page, not the model; download the file itself",
    b"<html": "a web page, not the model; download the file itself",
}
_BY_IDENTIFIER = {
    b"ORTM": "in ONNX Runtime's own format; check the .onnx file that it was made from",
    b"MSL1": "a .ms file of Lite before 1.2, which no later Lite loads; convert the model again",
}
_BY_SUFFIX = {
    ".mindir": "a MindIR model; convert it with converter_lite, and check the .ms file",
    ".pb": f"a TensorFlow model; {_EXPORT}",
    ".keras": f"a Keras model; {_EXPORT}",
    ".caffemodel": f"a Caffe model; {_EXPORT}",
    ".prototxt": f"a Caffe model; {_EXPORT}",
    ".pt": "a PyTorch file; export it to ONNX",
    ".pth": "a PyTorch file; export it to ONNX",
    ".safetensors": "a file of weights without a graph; export the model to ONNX",
    ".ckpt": "a checkpoint without a graph; export the model to ONNX",
    ".mlmodel": "a Core ML model; export the model to ONNX",
    ".pdmodel": "a PaddlePaddle model; export it to ONNX",
    ".om": "an Ascend offline model, which no CPU runs",
    ".zip": "a zip archive; unpack it",
    ".ms": "not a whole .ms file: it lacks the identifier MSL2, as an encrypted one does",
    ".tflite": "not a whole TFLite file: it lacks the identifier TFL3",
}


class FileKind(Enum):
    ONNX = "onnx"
    TFLITE = "tflite"
    MS = "ms"


def kind_of(path: Path) -> FileKind:
    """By its content. ONNX has no signature, so it is what remains."""
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from None
    identifier = head[4:8]
    if identifier == b"TFL3":
        return FileKind.TFLITE
    if identifier == b"MSL2":
        return FileKind.MS
    starts = (what for start, what in _BY_START.items() if head.lower().startswith(start.lower()))
    if what := next(starts, "") or _BY_IDENTIFIER.get(identifier):
        raise CannotRun(f"{path} is {what}")
    return FileKind.ONNX


def not_onnx(path: Path, detail: str = "") -> CannotRun:
    """For a file that did not read as ONNX. Only now does its suffix count: ONNX is saved as .pb too."""
    if what := _BY_SUFFIX.get(path.suffix.lower()):
        return CannotRun(f"{path} is {what}")
    return CannotRun(f"{path} is not an ONNX, TFLite or .ms model, or is cut short{detail}")
