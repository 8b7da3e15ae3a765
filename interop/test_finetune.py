"""An imported model must learn as it would in PyTorch, and be exported again."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
import transformers
from safetensors.torch import load_file
from torch import nn
from torch.fx.experimental.optimization import fuse

from import_networks import as_if_trained, sentences
from imported import reference
from origo import TOLERANCE, assert_agree

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")


def export(module, inputs, path, free_axes=None):
    """It is traced on one item. Without folding, the initializers keep the parameters' names."""
    first = tuple(array[:1] for array in inputs.values())
    axes = free_axes and dict.fromkeys(inputs, free_axes)
    torch.onnx.export(
        module.eval(), first, path, input_names=list(inputs), dynamic_axes=axes, do_constant_folding=False, dynamo=False
    )
    return path


def assert_same_gradients(programs, module, inputs, folder, free_axes=None):
    path = export(module, inputs, folder / "model.onnx", free_axes)
    labels = torch.arange(len(next(iter(inputs.values())))) % 3
    arrays = {name: (x.permute(0, 2, 3, 1) if x.ndim == 4 else x).numpy() for name, x in inputs.items()}
    np.savez(folder / "in.npz", labels=labels.numpy(), **arrays)
    programs.run("gradients", path, folder / "in.npz", folder / "out.npz")
    ours = dict(np.load(folder / "out.npz"))

    exact = [x.double() if x.is_floating_point() else x for x in inputs.values()]
    nn.functional.cross_entropy(module.double().train()(*exact), labels).backward()
    theirs = {name: parameter.grad.numpy() for name, parameter in module.named_parameters()}
    assert sorted(ours) == sorted(theirs)
    norms = {name: np.linalg.norm(gradient) for name, gradient in theirs.items()}
    # Some gradients are zero but for rounding, such as that of a bias ahead of a batch norm.
    typical = np.median(list(norms.values()))
    scales = {name: norm if norm > 1e-9 * typical else typical for name, norm in norms.items()}
    errors = {name: np.linalg.norm(ours[name] - theirs[name]) / scales[name] for name in theirs}
    print(f"{len(errors)} gradients, the worst off by {max(errors.values()):.1e} of its norm")
    assert {name: error for name, error in errors.items() if not error <= TOLERANCE} == {}


@pytest.mark.parametrize(
    ("name", "options", "is_folded"),
    [
        ("resnet18", {}, False),
        ("mobilenet_v3_small", {"dropout": 0.0}, False),
        ("mobilenet_v3_small", {"dropout": 0.0}, True),
    ],
)
def test_gradients_of_torchvision(programs, tmp_path, name, options, is_folded):
    """Each file fixes its batch at 1."""
    torch.manual_seed(0)
    images = torch.randn(6, 3, 40, 40)
    module = as_if_trained(torchvision.models.get_model(name, num_classes=3, **options), images).eval()
    if is_folded:
        module = fuse(module).requires_grad_()
    assert_same_gradients(programs, module, {"images": images}, tmp_path)


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        sizes = {"vocab_size": 1000, "hidden_size": 48, "num_hidden_layers": 2, "intermediate_size": 96}
        config = transformers.BertConfig(**sizes, num_labels=3, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
        self.model = transformers.BertForSequenceClassification(config)

    def forward(self, ids, mask=None, types=None):
        return self.model(input_ids=ids, attention_mask=mask, token_type_ids=types).logits


def test_gradients_of_bert(programs, tmp_path):
    torch.manual_seed(0)
    inputs = {name: torch.from_numpy(array) for name, array in sentences(4, 11).items()}
    module = as_if_trained(Classifier(), inputs["ids"])
    assert_same_gradients(programs, module, inputs, tmp_path, {0: "batch", 1: "length"})


class ChannelsLast(nn.Module):
    def forward(self, images):
        return images.permute(0, 3, 1, 2)


@pytest.mark.parametrize("is_channels_last", [False, True])
def test_a_new_head_on_a_frozen_body_is_exported(programs, recipes, tmp_path, is_channels_last):
    torch.manual_seed(0)
    images = torch.randn(8, 3, 48, 40)
    body = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    whole = nn.Sequential(as_if_trained(body, images), nn.Linear(8, 1000), nn.Softmax(1))
    if is_channels_last:
        whole, images = nn.Sequential(ChannelsLast(), whole), images.permute(0, 2, 3, 1)
    path = export(whole, {"images": images}, tmp_path / "theirs.onnx")
    settings = ["--set", "scale=255", "--set", "mean=104,117,123", "--set", "std=58", "--set", "bgr=true"]
    photos = recipes["mlp"][1:]
    run = programs.train(tmp_path / "run", path, *photos, "--replace-head", "--freeze", "--steps", "20", *settings)
    path.unlink()

    inputs, ours = run.example(3)
    assert_agree(reference(run.export(), {"input": inputs})["output"], ours)
    pixels = nn.functional.interpolate(torch.from_numpy(inputs), (48, 40), mode="bilinear").flip(1)
    features = body.eval()((255 * pixels - torch.tensor([104, 117, 123]).view(3, 1, 1)) / 58)
    saved = load_file(run.model)
    assert_agree(nn.functional.linear(features, saved["head.weight"], saved["head.bias"]).detach().numpy(), ours)


@pytest.mark.skipif("ORIGO_DATA" not in os.environ, reason="ORIGO_DATA names no folder with the pretrained models")
def test_the_zoos_mnist_learns_the_sample(programs, tmp_path):
    model = Path(os.environ["ORIGO_DATA"]) / "pretrained" / "mnist" / "mnist-12.onnx"
    result = programs.run("origo", "train", model, "--replace-head", "--out", tmp_path / "run", "--json")
    assert json.loads(result)["metrics"]["test_error"] <= 0.15
