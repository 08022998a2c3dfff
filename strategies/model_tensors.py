"""Whole tensors as models hold them: images, feature maps, token sequences, weights and detections."""

from collections.abc import Callable

from nnconform.core.case import Shape
from nnconform.strategies import sizes
from nnconform.strategies.draw import Draw
from nnconform.strategies.sizes import CHANNELS, CLASSES, HEADS, SEQUENCES, VOCABULARIES, WIDTHS

_Part = Callable[[Draw], Shape]


def _one_of(*options: int) -> _Part:
    return lambda draw: (draw.choice(options),)


def _square(*sides: int) -> _Part:
    return lambda draw: (draw.choice(sides),) * 2


def _picture(draw: Draw) -> Shape:
    return draw.choice(sizes.FRAMES) if draw.boolean(20) else (draw.choice(sizes.IMAGE_SIDES),) * 2


def _grid(draw: Draw) -> Shape:
    """The sides of a feature map: well-known ones, or what strides and windows leave of a picture."""
    if draw.boolean(55):
        return (draw.choice(sizes.FEATURE_SIDES),) * 2
    stride, lost = 1 << draw.integer(1, 5), draw.choice((0, 0, 0, 1, 2, 3))
    return tuple([max(-(-side // stride) - lost, 1) for side in _picture(draw)])


def _heads_last(draw: Draw) -> Shape:
    return draw.choice(HEADS)


_batch, _tokens, _width = _one_of(*sizes.BATCHES), _one_of(*SEQUENCES), _one_of(*WIDTHS)
_vocabulary, _classes, _channels = _one_of(*VOCABULARIES), _one_of(*CLASSES), _one_of(*CHANNELS)
_colours, _kernel = _one_of(3, 3, 3, 1, 4), _square(3, 1, 5, 7)
_heads, _head_size = _one_of(12, 8, 16, 32), _one_of(64, 32, 80, 128)
_samples, _frames = _one_of(*sizes.SAMPLE_RATES, 160_000, 480_000), _one_of(8, 16, 32)
_boxes, _per_box = _one_of(1917, 8400, 8732, 25200), _one_of(4, 84, 85, 91)

_IMAGES = ((_batch, _picture, _colours), (_batch, _grid, _channels))
_BY_RANK: dict[int, tuple[tuple[_Part, ...], ...]] = {
    1: ((_channels,), (_width,), (_classes,), (_tokens,), (_vocabulary,), (_samples,)),
    2: (
        *((_batch, _classes), (_batch, _width), (_batch, _tokens), (_batch, _vocabulary), (_batch, _samples)),
        *((_tokens, _width), (_vocabulary, _width), (_width, _width), (_boxes, _per_box), (_picture,)),
    ),
    3: (
        *((_batch, _tokens, _width),) * 3,
        *((_tokens, _batch, _width), (_batch, _tokens, _vocabulary), (_heads, _tokens, _head_size)),
        *((_picture, _colours), (_colours, _picture), (_batch, _boxes, _per_box)),
        (_batch, _one_of(40, 80, 128, 257), _one_of(98, 1500, 3000)),  # A spectrogram.
    ),
    4: (
        *_IMAGES * 3,
        *((_batch, _colours, _picture), (_batch, _channels, _grid), (_channels, _kernel, _channels)),
        *((_batch, _heads, _tokens, _head_size), (_batch, _tokens, _heads_last)),
        (_batch, _heads, _square(*SEQUENCES)),
    ),
    5: (
        *((_batch, _frames, _picture, _colours), (_batch, _channels, _frames, _grid)),
        *((_batch, _tokens, _one_of(3), _heads_last), (_batch, _one_of(3), _grid, _per_box)),
    ),
    6: ((_batch, _grid, _square(2, 4, 7), _channels),),  # Windows, or a pixel shuffle.
}
MOST_DIMS = max(_BY_RANK)


def _joined(draw: Draw, parts: tuple[_Part, ...]) -> Shape:
    return sizes.fitted([dim for part in parts for dim in part(draw)])


def model_shape(draw: Draw, rank: int) -> Shape:
    """For a rank from 1 to MOST_DIMS."""
    return _joined(draw, draw.choice(_BY_RANK[rank]))


def model_image(draw: Draw) -> Shape:
    """A batch of pictures or of feature maps, in NHWC order."""
    return _joined(draw, draw.choice(_IMAGES))
