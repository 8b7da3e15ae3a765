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
import transformers

from imported import assert_predicts_alike, run_cases

FULL_SIZE = bool(os.environ.get("ORIGO_FULL_SIZE"))

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")


def test_node_cases_pass_or_are_refused():
    folder = Path(onnx.__path__[0]) / "backend" / "test" / "data" / "node"
    passed, refused = run_cases(folder)
    print(f"{len(passed)} passed, {len(refused)} refused")
    assert len(passed) + len(refused) == len(list(folder.iterdir())) >= 1678
    assert len(passed) >= 1200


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


def export(module, inputs, path, free_axes, opset=17, **options):
    axes = dict.fromkeys(inputs, free_axes)
    arguments = tuple(torch.from_numpy(array) for array in inputs.values())
    options = {"input_names": list(inputs), "dynamic_axes": axes, "opset_version": opset, "dynamo": False} | options
    torch.onnx.export(module.eval(), arguments, path, **options)
    return path


def as_if_trained(module, images):
    """Fresh weights hide mistakes: biases and heads are zeros, and a deep net's output hardly depends on its input."""
    with torch.no_grad():
        for parameter in module.parameters():
            if parameter.min() == parameter.max():
                parameter += 0.1 * torch.randn_like(parameter)
        for layer in module.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = None
        module.train()(images)
    return module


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


class Encoder(torch.nn.Module):
    def __init__(self, bert):
        super().__init__()
        self.bert = bert

    def forward(self, ids, mask, types):
        output = self.bert(input_ids=ids, attention_mask=mask, token_type_ids=types)
        return output.last_hidden_state, output.pooler_output


def sentences(count, length):
    random = np.random.default_rng(length)
    lengths = np.linspace(length, 3, count, dtype=np.int64)[:, None]
    return {
        "ids": random.integers(1000, size=(count, length)),
        "mask": (np.arange(length) < lengths).astype(np.int64),
        "types": random.integers(2, size=(count, length)),
    }


@pytest.mark.parametrize("attention, opset", [("sdpa", 17), ("eager", 14)])
def test_bert(programs, tmp_path, attention, opset):
    torch.manual_seed(0)
    small = {"vocab_size": 1000, "hidden_size": 48, "num_hidden_layers": 2, "intermediate_size": 96}
    config = transformers.BertConfig(**({} if FULL_SIZE else small), attn_implementation=attention)
    bert = transformers.BertModel(config)
    module = Encoder(as_if_trained(bert, torch.from_numpy(sentences(1, 8)["ids"])))
    path = export(module, sentences(2, 8), tmp_path / "bert.onnx", {0: "batch", 1: "length"}, opset)
    for inputs in [sentences(3, 17), sentences(1, 128)]:
        assert_predicts_alike(programs, path, inputs, tmp_path)

    inputs["ids"][0, 5] = config.vocab_size
    with pytest.raises(RuntimeError, match="(?s)status 2.*an index is out of range"):
        assert_predicts_alike(programs, path, inputs, tmp_path)
