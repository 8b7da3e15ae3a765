"""Real models, and PyTorch's exports, must predict in origo as they do in onnxruntime.

With ORIGO_FULL_SIZE=1 the exports have their usual depths and sizes, which takes minutes.
"""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import torchvision

from import_cases import OPS, write_cases
from import_networks import Bert, as_if_trained, sentences
from imported import assert_predicts_alike, predict, run_cases

FULL_SIZE = bool(os.environ.get("ORIGO_FULL_SIZE"))

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")


def test_node_cases_pass_or_are_refused():
    folder = Path(onnx.__path__[0]) / "backend" / "test" / "data" / "node"
    passed, refused = run_cases(folder)
    print(f"{len(passed)} passed, {len(refused)} refused")
    assert len(passed) + len(refused) == len(list(folder.iterdir())) >= 1678
    assert len(passed) >= 1200


def test_random_cases_and_small_networks_pass(tmp_path):
    count = 1000 if FULL_SIZE else 100
    write_cases(tmp_path, count)
    passed, refused = run_cases(tmp_path)
    assert refused == []
    assert len(passed) == len(list(tmp_path.iterdir())) > count * len(OPS)


def pixels(random, *shape):
    return random.integers(256, size=shape).astype(np.float32)


PRETRAINED = {
    "mnist/mnist-12.onnx": lambda r: {"Input3": pixels(r, 1, 1, 28, 28)},
    "ultraface/version-RFB-320.onnx": lambda r: {"input": (pixels(r, 1, 3, 240, 320) - 127) / 128},
    "yunet/yunet_n_320_320.onnx": lambda r: {"input": pixels(r, 1, 3, 320, 320)},
    "silero-vad/silero_vad_openvino_16k.onnx": lambda r: {
        "input": r.uniform(-0.5, 0.5, (1, 576)).astype(np.float32),
        "state": r.uniform(-0.5, 0.5, (2, 1, 128)).astype(np.float32),
    },
    "magika/model.onnx": lambda r: {"bytes": r.integers(257, size=(3, 2048), dtype=np.int32)},
}


@pytest.mark.skipif("ORIGO_DATA" not in os.environ, reason="ORIGO_DATA names no folder with the pretrained models")
@pytest.mark.parametrize("name", PRETRAINED)
def test_pretrained(programs, tmp_path, name):
    model = Path(os.environ["ORIGO_DATA"]) / "pretrained" / name
    assert_predicts_alike(programs, model, PRETRAINED[name](np.random.default_rng(0)), tmp_path)


def export(module, inputs, path, free_axes, opset=17):
    axes = dict.fromkeys(inputs, free_axes)
    arguments = tuple(torch.from_numpy(array) for array in inputs.values())
    options = {"input_names": list(inputs), "dynamic_axes": axes, "opset_version": opset, "dynamo": False}
    torch.onnx.export(module.eval(), arguments, path, **options)
    return path


def vision_model(name):
    models = torchvision.models
    if FULL_SIZE or name.startswith(("mobilenet", "efficientnet")):
        return models.get_model(name)
    if name == "vit_b_16":
        return models.VisionTransformer(64, 16, num_layers=2, num_heads=4, hidden_dim=64, mlp_dim=128)
    return models.ResNet(models.resnet.BasicBlock if name == "resnet18" else models.resnet.Bottleneck, [1, 1, 1, 1])


@pytest.mark.parametrize("name", ["resnet18", "resnet50", "mobilenet_v3_small", "efficientnet_b0", "vit_b_16"])
def test_torchvision(programs, tmp_path, name):
    torch.manual_seed(0)
    side = 224 if FULL_SIZE else 64
    images = torch.randn(8, 3, side, side)
    module = as_if_trained(vision_model(name), images)
    path = export(module, {"images": images[:1].numpy()}, tmp_path / f"{name}.onnx", {0: "batch"})
    (scores,) = assert_predicts_alike(programs, path, {"images": images[:2].numpy()}, tmp_path).values()
    assert np.linalg.norm(scores[0] - scores[1]) > 0.01 * np.linalg.norm(scores[0])


@pytest.mark.parametrize("attention, opset", [("sdpa", 17), ("eager", 14)])
def test_bert(programs, tmp_path, attention, opset):
    torch.manual_seed(0)
    module = Bert(attention, FULL_SIZE)
    path = export(module, sentences(2, 8), tmp_path / "bert.onnx", {0: "batch", 1: "length"}, opset)
    for inputs in [sentences(3, 17), sentences(1, 128)]:
        assert_predicts_alike(programs, path, inputs, tmp_path)

    inputs["ids"][0, 5] = module.symbols
    with pytest.raises(RuntimeError, match="(?s)status 2.*an index is out of range"):
        assert_predicts_alike(programs, path, inputs, tmp_path)


def test_types_scalars_and_empty_arrays_cross_the_command(programs, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        edge (double[N] x, int64 rate, bool[N] keep, float[P, 2] past)
            => (double[N] y, int16[N] whole, bool[N] drop, int64 twice, float[Q, 2] none) {
            scale = Cast<to = 11>(rate)
            y = Mul(x, scale)
            whole = Cast<to = 5>(y)
            drop = Not(keep)
            twice = Add(rate, rate)
            none = Concat<axis = 0>(past, past)
        }""")
    onnx.save(model, tmp_path / "edge.onnx")
    inputs = {"x": np.array([0.5, -1.25]), "rate": np.array(8001), "keep": np.array([True, False])}
    inputs["past"] = np.zeros((0, 2), np.float32)
    assert_predicts_alike(programs, tmp_path / "edge.onnx", inputs, tmp_path)


def test_half_weights_in_another_file(programs, tmp_path):
    torch.manual_seed(0)
    inputs = {"x": torch.randn(3, 8).numpy()}
    model = onnx.load(export(torch.nn.Linear(8, 4), inputs, tmp_path / "linear.onnx", {0: "batch"}))
    for weight in model.graph.initializer:
        model.graph.node.insert(0, onnx.helper.make_node("Cast", [f"half {weight.name}"], [weight.name], to=1))
        halves = onnx.numpy_helper.to_array(weight).astype(np.float16)
        weight.CopyFrom(onnx.numpy_helper.from_array(halves, f"half {weight.name}"))
    onnx.save(model, tmp_path / "half.onnx", save_as_external_data=True, location="half.data", size_threshold=0)
    assert (tmp_path / "half.data").stat().st_size == 2 * (32 + 4)
    assert_predicts_alike(programs, tmp_path / "half.onnx", inputs, tmp_path)


def test_a_detector_that_suppresses_its_own_boxes(programs, tmp_path):
    class Detector(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.head = torch.nn.Conv2d(3, 7, 4, stride=4)

        def forward(self, images, threshold):
            rows = self.head(images).flatten(2).transpose(1, 2)[0].sigmoid()
            scores, classes = rows[:, 4:].max(1)
            is_sure = scores > threshold
            boxes = torch.cat([rows[:, :2], rows[:, :2] + rows[:, 2:4]], 1)[is_sure]
            kept = torchvision.ops.nms(boxes, scores[is_sure], 0.5)[:10]
            return boxes[kept], scores[is_sure][kept], classes[is_sure][kept]

    torch.manual_seed(0)
    inputs = {"images": 3 * torch.randn(1, 3, 32, 32).numpy(), "threshold": np.array(0.6, np.float32)}
    path = export(Detector(), inputs, tmp_path / "detector.onnx", {})
    for threshold, count in [(0.6, 10), (1, 0)]:
        inputs["threshold"] = np.array(threshold, np.float32)
        outputs = assert_predicts_alike(programs, path, inputs, tmp_path)
        assert [len(array) for array in outputs.values()] == [count] * 3


def test_a_model_that_needs_more_is_refused_with_status_2(programs, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17, "com.example": 1]>
        more (float[2, 2] x) => (float y) { d = Det(x)  y = com.example.Relu(d) }""")
    onnx.save(model, tmp_path / "more.onnx")
    with pytest.raises(RuntimeError, match="(?s)status 2.*does not import: Det, com.example.Relu"):
        predict(programs, tmp_path / "more.onnx", {"x": np.eye(2)}, tmp_path)
