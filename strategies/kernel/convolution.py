"""Generators for convolution and its transpose.

A library chooses among many implementations by the sizes. Each layer below aims at one of them.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from nnconform.core.case import Shape
from nnconform.oracles.kernel.case import KernelCase, Operand
from nnconform.oracles.shape.specs.sliding_window import EXPLICIT, Window
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import with_dim
from nnconform.strategies.kernel.data import case, generator, length, numbers, rearranged
from nnconform.strategies.kernel.large import any_fitting, cost_of_layer, dim, elements
from nnconform.strategies.kernel.operands import fused_activation
from nnconform.strategies.kernel.windows import fitted, large_image, pad_mode, pair, window_params
from nnconform.strategies.sizes import CHANNELS, FEATURE_SIDES, log_scale

Pair = tuple[int, int]


class Layer(NamedTuple):
    inputs: int
    """The input channels of one group."""
    outputs: int
    sizes: Pair
    kernel: Pair
    strides: Pair = (1, 1)
    dilations: Pair = (1, 1)
    groups: int = 1
    threads: int = 0
    batch: int = 0
    """This and the threads are drawn later if they are 0."""

    def windows(self) -> list[Window]:
        axes = zip(self.sizes, self.kernel, self.strides, self.dilations, strict=True)
        return [Window(*axis, 0, 0) for axis in axes]

    def cost(self, is_transposed: bool = False) -> float:
        pixels, taps = self.batch * math.prod(self.sizes), math.prod(self.kernel)
        spread = math.prod(self.strides)
        places = pixels if is_transposed else pixels // spread + 1
        filters = self.groups * self.outputs
        inputs = (pixels * self.groups + taps * filters) * self.inputs
        # The spec's time goes to unfolding the windows, or to adding up their taps.
        moved = places * taps * (filters if is_transposed or self.groups > 1 else self.inputs) // 8
        outputs = places * filters * (spread if is_transposed else 1)
        return max(cost_of_layer(inputs, outputs, places * taps * self.inputs * filters), moved)


def _steps(draw: Draw, percent: int) -> Pair:
    return pair(draw, 1, 3) if draw.boolean(percent) else (1, 1)


def _any_window(draw: Draw, inputs: int, outputs: int, groups: int = 1) -> Layer:
    sizes = (draw.integer(1, 8), draw.integer(1, 20 if draw.boolean(30) else 8))
    kernel = pair(draw, 1, 8 if draw.boolean(12) else 4, 40)
    return Layer(inputs, outputs, sizes, kernel, _steps(draw, 50), _steps(draw, 25), groups)


def _shallow(draw: Draw) -> Layer:
    return _any_window(draw, draw.integer(1, 9), length(draw))


def _deep(draw: Draw) -> Layer:
    """Too many channels for a sliding window, so that patches are unfolded into a matrix."""
    layer = _any_window(draw, draw.integer(17, 52), length(draw))
    return layer._replace(kernel=pair(draw, 1, 3, 30), threads=draw.integer(1, 3))


def _pointwise(draw: Draw) -> Layer:
    outputs = draw.integer(120, 136) if draw.boolean(8) else length(draw)
    return Layer(length(draw), outputs, pair(draw, 1, 8, 30), (1, 1), _steps(draw, 30))


def _winograd(draw: Draw) -> Layer:
    """Tiles of 4, 6 and 8 pixels. A tile yields n x n outputs only if each thread has 12 * n * n of them."""
    side = draw.choice((3, 3, 3, 2, 4, 5, 6, 7))
    if not draw.boolean(45):
        return Layer(draw.integer(2, 20), length(draw), pair(draw, side, 12, 30), (side, side))
    return Layer(
        *pair(draw, 4, 20, 0), pair(draw, 12, 30, 50), (side, side), threads=draw.choice((1, 2, 2, 3))
    )


def _wide_image(draw: Draw) -> Layer:
    """Arm slides a window over an image that is 48 times its size each way."""
    kernel = draw.choice(((1, 2), (2, 1), (2, 2), (1, 3), (3, 1)))
    sizes = (48 * kernel[0] + draw.integer(0, 2), 48 * kernel[1] + draw.integer(0, 7))
    strides = (draw.integer(2, 8), draw.integer(1, 3))
    return Layer(draw.choice((1, 2, 3, 4, 5, 9)), draw.integer(1, 20), sizes, kernel, strides)


def _depthwise(draw: Draw) -> Layer:
    layer = _any_window(draw, 1, 1, max(length(draw), 2))
    if not draw.boolean():
        return layer
    side = draw.choice((3, 3, 5))
    return layer._replace(kernel=(side, side), sizes=(draw.integer(1, 17), layer.sizes[1]))


def _grouped(draw: Draw) -> Layer:
    layer = _any_window(draw, draw.integer(1, 5), draw.integer(1, 9), draw.integer(2, 4))
    return layer._replace(sizes=pair(draw, 1, 2), strides=(1, 1)) if draw.boolean(20) else layer


def _backbone_layer(draw: Draw) -> Layer:
    """About as many filters as channels, mostly of 3 x 3."""
    side, kernel = dim(draw, 4, 64, FEATURE_SIDES), draw.choice((3, 3, 3, 3, 1))
    channels = dim(draw, 8, 512 if kernel == 3 else 2048, CHANNELS)
    filters, stride = (
        draw.choice((channels, channels, 2 * channels, channels // 2)),
        draw.choice((1, 1, 1, 2)),
    )
    return Layer(channels, filters, (side, side), (kernel, kernel), (stride, stride), batch=1)


def _wide_layer(draw: Draw) -> Layer:
    """Thousands of channels or filters, on few pixels."""
    many, few, side = dim(draw, 64, 8192, CHANNELS), dim(draw, 1, 128), draw.choice((1, 1, 3))
    inputs, outputs = draw.choice(((many, few), (few, many)))
    return Layer(inputs, outputs, pair(draw, side, 14), (side, side), _steps(draw, 20), batch=1)


def _model_layer(draw: Draw) -> Layer:
    """A stem, a patch embedding, a depthwise or grouped block, or a window over audio."""
    batch, height, width, channels = large_image(draw)
    side, stride, dilation = draw.choice((3, 3, 3, 3, 1, 1, 5, 7, 2, 4)), draw.choice((1, 1, 1, 2)), 1
    kind = draw.integer(0, 5)
    if kind == 0 or (kind < 3 and 1 in (height, width)):
        side = dim(draw, 8, 1024 if 1 in (height, width) else 32, (11, 14, 16, 31, 32, 251, 400, 512, 1024))
        stride = draw.choice((side, log_scale(draw, 1, side)))
    elif kind == 3 and stride == 1:
        dilation = draw.choice((1, 2, log_scale(draw, 2, 36)))
    axes = [(1, 1, 1) if size == 1 else (side, stride, dilation) for size in (height, width)]
    kernel, strides, dilations = zip(*axes, strict=True)
    sizes = max(height, (kernel[0] - 1) * dilation + 1), max(width, (kernel[1] - 1) * dilation + 1)
    groups = draw.choice((1, 1, 1, 1, 1, channels, channels, math.gcd(channels, 32)))
    filters = draw.choice((channels, dim(draw, 1, 4096, CHANNELS)))
    outputs = 1 if 1 < groups == channels else -(-filters // groups)
    return Layer(channels // groups, outputs, sizes, kernel, strides, dilations, groups, batch=batch)


_FORWARD = (_shallow, _pointwise, _depthwise, _winograd, _deep, _depthwise, _grouped, _shallow)


def _operands(
    draw: Draw, dtype: str, image: Shape, weight: Shape, filters: int, variable: str
) -> list[Operand]:
    # These ranges put results on both sides of ReLU6's bounds.
    operands = [
        numbers(draw, image, dtype, -3, 3, constant=variable == "nothing"),
        numbers(draw, weight, dtype, constant=variable != "weight", format="KHWC"),
    ]
    if variable == "bias" or draw.boolean(70):
        operands.append(numbers(draw, (filters,), dtype, -4, 4, constant=variable != "bias"))
    return operands


def _convolution(
    layer: Layer, operands: Sequence[Operand], windows: Sequence[Window], mode: int, **params: Any
) -> KernelCase:
    return case(
        *operands,
        threads=layer.threads,
        kernel_h_=layer.kernel[0],
        kernel_w_=layer.kernel[1],
        dilation_h_=layer.dilations[0],
        dilation_w_=layer.dilations[1],
        group_=layer.groups,
        input_channel_=layer.groups * layer.inputs,
        output_channel_=layer.groups * layer.outputs,
        **window_params(windows, mode),
        **{name: value for name, value in params.items() if value},
    )


def _batch(draw: Draw, layer: Layer) -> int:
    if layer.batch:
        return layer.batch
    return draw.integer(2, 3 if max(layer.sizes) < 20 else 2) if draw.boolean(30) else 1


def _rerun(draw: Draw, made: KernelCase, channel_axis: int) -> KernelCase:
    """A variable weight has often had other values before, and at times only one input channel."""
    x, weight, *bias = made.inputs
    if not weight.constant and draw.boolean():
        pixels, taps = x.shape, weight.shape
        if made.params["group_"] == 1 and draw.boolean(40):
            pixels, taps = with_dim(pixels, 3, 1), with_dim(taps, channel_axis, 1)
        made.before = [[rearranged(x, pixels), numbers(draw, taps, weight.dtype, format="KHWC"), *bias]]
    return made


def _widest_pad(draw: Draw, window: Window, unusual: str) -> int:
    if elements(draw):
        return window.extent // 2
    return window.extent + 1 if unusual == "wide-pads" else window.extent - 1


@generator("Conv2DFusion")
def conv2d(draw: Draw, dtype: str) -> KernelCase:
    if elements(draw):
        layer = any_fitting(draw, _backbone_layer, (_model_layer, _model_layer, _wide_layer), Layer.cost)
    else:
        layer = (_wide_image if draw.boolean(2) else draw.choice(_FORWARD))(draw)
    if draw.boolean(6):  # An image so narrow that every window starts in the padding.
        layer = layer._replace(sizes=(layer.sizes[0], 1))
    unusual = (
        draw.choice(("weight", "wide-pads", "bias", "nothing", "weight"))
        if draw.boolean(0 if elements(draw) else 25)
        else ""
    )
    mode = EXPLICIT if unusual == "wide-pads" else pad_mode(draw)
    windows = [fitted(draw, each, mode, _widest_pad(draw, each, unusual)) for each in layer.windows()]
    filters = layer.groups * layer.outputs
    image = (_batch(draw, layer), windows[0].size, windows[1].size, layer.groups * layer.inputs)
    operands = _operands(draw, dtype, image, (filters, *layer.kernel, layer.inputs), filters, unusual)
    is_dynamic = layer.groups == filters > 1 and not unusual and draw.boolean(25)
    params = {"act_type_": fused_activation(draw), "dynamic_shape_": is_dynamic}
    return _rerun(draw, _convolution(layer, operands, windows, mode, **params), channel_axis=3)


def _transposed(draw: Draw) -> Layer:
    kernel = pair(draw, 1, 9 if draw.boolean(25) else 4, 50)
    inputs = draw.integer(1, 9) if not draw.boolean(20) else length(draw)
    return Layer(inputs, length(draw), pair(draw, 1, 6, 30), kernel, _steps(draw, 70), _steps(draw, 15))


def _transposed_depthwise(draw: Draw) -> Layer:
    return _transposed(draw)._replace(inputs=1, outputs=1, groups=length(draw) if not draw.boolean(15) else 1)


def _transposed_wide_image(draw: Draw) -> Layer:
    """x86 takes Winograd's method from 2,000 pixels on."""
    height = draw.choice((45, 4, 20))
    strides = draw.choice(((2, 2), (1, 2), (2, 1), (3, 2)))
    sizes = (height, 2000 // height + draw.integer(1, 4))
    outputs = draw.choice((8, 16, 24, 32)) if draw.boolean(8) else draw.choice((1, 2, 3, 4, 5, 9))
    return Layer(draw.integer(1, 5), outputs, sizes, pair(draw, 2, 7, 70), strides)


def _decoder_layer(draw: Draw) -> Layer:
    kernel = draw.integer(2, 4)
    return _backbone_layer(draw)._replace(kernel=(kernel, kernel), strides=(2, 2))


def _model_upsampling(draw: Draw) -> Layer:
    """Of any image, or of a vocoder's frames. It is ungrouped or depthwise."""
    batch, height, width, channels = large_image(draw)
    side, stride = draw.choice(((2, 2), (4, 2), (3, 2), (3, 1), (5, 2), (4, 4), (8, 4), (16, 8)))
    kernel, strides = zip(*[(1, 1) if size == 1 else (side, stride) for size in (height, width)], strict=True)
    layer = Layer(channels, dim(draw, 1, 1024, CHANNELS), (height, width), kernel, strides, batch=batch)
    return layer if draw.integer(0, 4) else layer._replace(inputs=1, outputs=1, groups=channels)


def _cropped(draw: Draw, window: Window, mode: int) -> Window:
    """With pads that leave something of the output."""
    if mode != EXPLICIT or not draw.boolean(70):
        return window
    whole = (window.size - 1) * window.stride + window.extent
    before, after = pair(draw, 0, min(window.extent, (whole - 1) // 2))
    return window._replace(before=before, after=after)


@generator("Conv2dTransposeFusion")
def conv2d_transpose(draw: Draw, dtype: str) -> KernelCase:
    if elements(draw):
        layer = any_fitting(
            draw,
            _decoder_layer,
            (_model_upsampling, _model_upsampling, _wide_layer),
            partial(Layer.cost, is_transposed=True),
        )
    else:
        usual = draw.choice((_transposed, _transposed, _transposed_depthwise))
        layer = (_transposed_wide_image if draw.boolean(4) else usual)(draw)
    unusual = draw.choice(("weight", "bias", "extra")) if draw.boolean(25) else ""
    mode = EXPLICIT if unusual == "extra" else pad_mode(draw)
    windows = [_cropped(draw, each, mode) for each in layer.windows()]
    extras = [draw.integer(0, each.stride - 1) if unusual == "extra" else 0 for each in windows]
    channels = layer.groups * layer.inputs
    image, weight = (_batch(draw, layer), *layer.sizes, channels), (channels, *layer.kernel, layer.outputs)
    operands = _operands(draw, dtype, image, weight, layer.groups * layer.outputs, unusual)
    params = {
        "act_type_": fused_activation(draw),
        "output_padding_h_": extras[0],
        "output_padding_w_": extras[1],
    }
    return _rerun(draw, _convolution(layer, operands, windows, mode, **params), channel_axis=0)
