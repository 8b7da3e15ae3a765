"""Writes seeded random cases for the importer, with onnxruntime's outputs, laid out as ONNX's node tests are.

interop/env python interop/import_cases.py FOLDER CASES_OF_EACH_OP
"""

import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnx
import torch
from onnx import helper

from import_networks import small_networks
from imported import Arrays, reference, write_case
from origo import Array

T = TypeVar("T")
Attribute = int | float | str | list[int] | list[str]


class Draw:
    def __init__(self, *seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def whole(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def wholes(self, low: int, high: int, count: int) -> list[int]:
        return [self.whole(low, high) for _ in range(count)]

    def one(self, *options: T) -> T:
        return options[self.whole(0, len(options) - 1)]

    def floats(self, *shape: int) -> Array:
        return self.random.uniform(-1, 1, shape).astype(np.float32)


@dataclass
class Node:
    op: str
    inputs: Sequence[Array | None]
    attributes: dict[str, Attribute]
    outputs: int = 1
    opset: int = 19

    def model(self) -> tuple[onnx.ModelProto, Arrays]:
        given = {f"x{i}": array for i, array in enumerate(self.inputs) if array is not None}
        names = ["" if array is None else f"x{i}" for i, array in enumerate(self.inputs)]
        outputs = [f"y{i}" for i in range(self.outputs)]
        node = helper.make_node(self.op, names, outputs)
        node.attribute.extend(helper.make_attribute(*pair) for pair in self.attributes.items())
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in given.items()
        ]
        graph = helper.make_graph([node], self.op, ports, [onnx.ValueInfoProto(name=name) for name in outputs])
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=9), given


@dataclass
class Window:
    kernel: list[int]
    sizes: list[int]  # of an input that it fits
    attributes: dict[str, Attribute] = field(default_factory=dict)


def window(d: Draw, axes: int) -> Window:
    kernel = d.wholes(1, 4 if axes < 3 else 3, axes)
    strides, dilations = d.wholes(1, 3, axes), d.wholes(1, d.one(1, 2), axes)
    padding: dict[str, Attribute] = {"pads": [d.whole(0, k - 1) for k in kernel + kernel]}
    if d.whole(0, 3) == 0:
        # onnxruntime has no auto_pad with dilation, and lets it go negative where a stride exceeds the kernel.
        strides, dilations = [min(pair) for pair in zip(strides, kernel, strict=True)], [1] * axes
        padding = {"auto_pad": d.one("SAME_UPPER", "SAME_LOWER", "VALID")}
    sizes = [(k - 1) * gap + d.whole(1, 9) for k, gap in zip(kernel, dilations, strict=True)]
    return Window(kernel, sizes, {"kernel_shape": kernel, "strides": strides, "dilations": dilations} | padding)


def convolution(d: Draw) -> Node:
    w, groups = window(d, d.one(1, 2, 2, 3)), d.whole(1, 3)
    channels, filters = d.one(1, 2, 9), groups * d.one(1, 3, 8)
    x, weight = d.floats(d.whole(1, 3), groups * channels, *w.sizes), d.floats(filters, channels, *w.kernel)
    return Node("Conv", [x, weight, d.one(d.floats(filters), None)], w.attributes | {"group": groups})


def transposed_convolution(d: Draw) -> Node:
    w, groups = window(d, d.one(1, 2)), d.whole(1, 3)
    channels, filters = groups * d.whole(1, 4), d.whole(1, 4)
    x = d.floats(d.whole(1, 2), channels, *[size + 3 for size in w.sizes])
    extra = [d.whole(0, int(stride) - 1) for stride in np.array(w.attributes["strides"])]
    inputs = [x, d.floats(channels, filters, *w.kernel), d.one(d.floats(groups * filters), None)]
    return Node("ConvTranspose", inputs, w.attributes | {"group": groups, "output_padding": extra})


def pooling(d: Draw) -> Node:
    w, op = window(d, d.one(1, 2, 2, 3)), d.one("MaxPool", "AveragePool")
    if "pads" in w.attributes:
        w.attributes["ceil_mode"] = d.whole(0, 1)
    if op == "AveragePool":
        w.attributes["count_include_pad"] = d.whole(0, 1)
    return Node(op, [d.floats(d.whole(1, 2), d.whole(1, 5), *w.sizes)], w.attributes)


def resizing(d: Draw) -> Node:
    x = d.floats(d.whole(1, 2), d.whole(1, 3), *d.wholes(2, 12, 2))
    scales = np.array([1, 1, d.one(0.5, 0.75, 1.5, 2, 3), d.one(0.6, 1, 1.3, 2, 4)], np.float32)
    if d.whole(0, 5) == 0:
        return Node("Resize", [x, scales], {"mode": d.one("nearest", "linear")}, opset=10)
    mode = d.one("nearest", "linear", "cubic")
    transformation = d.one("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "half_pixel_symmetric")
    attributes: dict[str, Attribute] = {"mode": mode, "coordinate_transformation_mode": transformation}
    if mode == "nearest":
        attributes["nearest_mode"] = d.one("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": d.one(-0.75, -0.5), "exclude_outside": d.whole(0, 1)}
    if mode != "nearest" and transformation == "half_pixel":
        attributes["antialias"] = d.whole(0, 1)
    if transformation == "align_corners" or d.one(True, False):
        return Node("Resize", [x, None, None, np.array([*x.shape[:2], *d.wholes(1, 20, 2)])], attributes)
    return Node("Resize", [x, None, scales], attributes)


def recurrence(d: Draw) -> Node:
    op, gates, states = d.one(("RNN", 1, 1), ("GRU", 3, 1), ("LSTM", 4, 2))
    direction, count = d.one(("forward", 1), ("reverse", 1), ("bidirectional", 2))
    steps, batch, width, hidden = d.wholes(1, 6, 4)
    lengths = np.array(d.wholes(1, steps, batch), np.int32)
    inputs = [
        d.floats(steps, batch, width),
        d.floats(count, gates * hidden, width),
        d.floats(count, gates * hidden, hidden),
        d.one(d.floats(count, 2 * gates * hidden), None),
        d.one(lengths, None, None),
        *[d.one(d.floats(count, batch, hidden), None) for _ in range(states)],
    ]
    attributes: dict[str, Attribute] = {"hidden_size": hidden, "direction": direction}
    if op == "GRU":
        attributes["linear_before_reset"] = d.whole(0, 1)
    if op == "LSTM":
        inputs.append(d.one(d.floats(count, 3 * hidden), None, None))
    if op == "RNN":
        attributes["activations"] = [d.one("Tanh", "Relu") for _ in range(count)]
    if d.whole(0, 5) == 0:
        attributes["clip"] = 0.7
    return Node(op, inputs, attributes, outputs=1 + states)


def suppression(d: Draw) -> Node:
    images, classes, boxes = d.whole(1, 2), d.whole(1, 3), d.whole(1, 60)
    limits = [np.array([d.whole(0, 20)]), np.abs(d.floats(1)), d.one(d.floats(1), None)]
    inputs = [np.abs(d.floats(images, boxes, 4)), d.floats(images, classes, boxes), *limits]
    return Node("NonMaxSuppression", inputs, {"center_point_box": d.whole(0, 1)})


def sampling(d: Draw) -> Node:
    images = d.whole(1, 2)
    inputs = [d.floats(images, d.whole(1, 4), *d.wholes(2, 7, 2)), d.floats(images, *d.wholes(3, 5, 2), 2)]
    attributes: dict[str, Attribute] = {
        "mode": d.one("bilinear", "nearest"),
        "padding_mode": d.one("zeros", "border", "reflection"),
        "align_corners": d.whole(0, 1),
    }
    return Node("GridSample", [inputs[0], np.multiply(inputs[1], np.float32(d.one(1, 2)))], attributes)


OPS: list[Callable[[Draw], Node]] = [
    convolution,
    transposed_convolution,
    pooling,
    resizing,
    recurrence,
    suppression,
    sampling,
]


def exported(module: torch.nn.Module, inputs: Arrays) -> onnx.ModelProto:
    file = io.BytesIO()
    arguments = tuple(torch.from_numpy(array[:2]) for array in inputs.values())
    free = {name: {0: "batch"} for name in inputs}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module.eval(), arguments, file, input_names=list(inputs), dynamic_axes=free, dynamo=False)  # type: ignore[arg-type]
    return onnx.load_from_string(file.getvalue())


def cases(count: int) -> Iterator[tuple[str, onnx.ModelProto, Arrays]]:
    for kind, op in enumerate(OPS):
        for i in range(count):
            yield f"{op.__name__}_{i}", *op(Draw(kind, i)).model()
    for name, module, inputs in small_networks():
        yield f"network_{name}", exported(module, inputs), inputs


def write_cases(folder: Path, count: int) -> None:
    for name, model, inputs in cases(count):
        write_case(folder / name, model, inputs, reference(model.SerializeToString(), inputs))


if __name__ == "__main__":
    write_cases(Path(sys.argv[1]), int(sys.argv[2]))
