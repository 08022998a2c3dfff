"""Ordinary numbers: small ones, those that models use, and a logarithmic scale over all between."""

import math

from nnconform.core.case import Shape
from nnconform.strategies.draw import Draw

BATCHES = (1, 1, 1, 1, 1, 1, 2, 2, 4, 8, 16, 32, 64, 128, 256)
IMAGE_SIDES = (
    *(224, 224, 224, 28, 32, 96, 112, 128, 160, 192, 227, 240, 256, 299, 300, 320, 384, 416, 448),
    *(512, 513, 608, 640, 1024, 1280),
)
FRAMES = ((480, 640), (240, 320), (720, 1280), (1080, 1920), (2160, 3840), (800, 1333), (32, 100))
FEATURE_SIDES = (7, 8, 10, 13, 14, 16, 17, 19, 20, 26, 28, 32, 35, 38, 40, 52, 56, 64, 76, 80, 112)
CHANNELS = (8, 16, 24, 32, 48, 64, 64, 96, 128, 144, 160, 192, 255, 256, 320, 512, 960, 1024, 1280, 2048)
SEQUENCES = (1, 16, 32, 49, 50, 64, 77, 128, 196, 197, 256, 384, 512, 577, 1024, 1500, 2048, 4096, 8192)
HEADS = ((12, 64), (8, 64), (16, 64), (3, 64), (6, 64), (4, 32), (12, 32), (20, 64), (32, 64), (32, 128))
"""A count of attention heads, and the size of each."""
WIDTHS = (768, 768, 128, 192, 256, 384, 512, 1024, 1280, 1536, 2048, 2304, 3072, 4096, 5120, 11008)
VOCABULARIES = (21128, 30522, 32000, 49408, 50257, 51865, 128256, 151936, 250002)
CLASSES = (2, 10, 20, 21, 80, 91, 100, 1000, 1001)
SAMPLE_RATES = (16000, 8000, 22050, 44100, 48000)

MODEL_SIZES = tuple(
    sorted({*IMAGE_SIDES, *FEATURE_SIDES, *CHANNELS, *SEQUENCES, *WIDTHS, *CLASSES, *VOCABULARIES[:6], 12})
)
MOST_ELEMENTS = 2**29
"""Of an ordinary tensor. It leaves an operator room to grow its input."""
_LONGEST = 2**16
_ROUND_STEPS = (4, 5, 8, 10, 16, 32, 64, 100, 128, 256, 1024)


def log_scale(draw: Draw, low: int, high: int) -> int:
    """Any number from `low`, which is positive, to `high`, with each doubling as likely as the next."""
    top = 1 << draw.integer(low.bit_length(), high.bit_length())
    return draw.integer(max(low, top >> 1), min(high, top - 1))


def count(draw: Draw, low: int, usual: int, most: int) -> int:
    """A number that is mostly from `low` to `usual`, and can be any up to `most`."""
    if most > usual and draw.boolean(18):
        return log_scale(draw, usual + 1, most)
    return draw.integer(low, min(usual, most))


def size(draw: Draw, most: int = _LONGEST) -> int:
    """An ordinary positive size: small, as in real models, round, or anywhere on the scale."""
    kind = draw.integer(0, 19)
    if kind < 8:
        drawn = draw.integer(1, 6)
    elif kind < 13:
        drawn = draw.choice(MODEL_SIZES)
    elif kind < 15:
        drawn = draw.integer(1, 15) * draw.choice(_ROUND_STEPS)
    else:
        drawn = log_scale(draw, 7, 511 if kind < 18 else _LONGEST)
    return (drawn - 1) % most + 1


def batch(draw: Draw) -> int:
    return draw.choice(BATCHES) if draw.boolean(40) else count(draw, 1, 3, 1024)


def room(*dims: int) -> int:
    """The largest further dim that an ordinary tensor with these can have."""
    return max(MOST_ELEMENTS // max(math.prod(dims), 1), 1)


def fitted(dims: list[int]) -> Shape:
    """The dims, with the largest made small until the tensor is an ordinary one."""
    while math.prod(dims) > MOST_ELEMENTS:
        largest = max(dims)
        dims[dims.index(largest)] = largest % 3 + 1
    return tuple(dims)
