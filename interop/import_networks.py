"""PyTorch's networks, for the importer to read the exports of."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torchvision import models

from origo import Array


def as_if_trained(module: nn.Module, inputs: Tensor) -> nn.Module:
    """Fresh weights hide mistakes: biases and heads are zeros, and a deep net's output hardly depends on its input."""
    with torch.no_grad():
        for parameter in module.parameters():
            if parameter.min() == parameter.max():
                parameter.add_(0.1 * torch.randn_like(parameter))
        for layer in module.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = None
        module.train()(inputs)
    return module


class Bert(nn.Module):
    def __init__(self, attention: str, full_size: bool = False) -> None:
        super().__init__()
        small = {"vocab_size": 1000, "hidden_size": 48, "num_hidden_layers": 2, "intermediate_size": 96}
        config = transformers.AutoConfig.for_model("bert", **({} if full_size else small))
        self.symbols: int = config.vocab_size
        self.bert = transformers.AutoModel.from_config(config, attn_implementation=attention)
        as_if_trained(self.bert, torch.from_numpy(sentences(1, 8)["ids"]))

    def forward(self, ids: Tensor, mask: Tensor, types: Tensor) -> tuple[Tensor, Tensor]:
        output = self.bert(input_ids=ids, attention_mask=mask, token_type_ids=types)
        return output.last_hidden_state, output.pooler_output


def sentences(count: int, length: int) -> dict[str, Array]:
    random = np.random.default_rng(length)
    lengths = np.linspace(length, 3, count, dtype=np.int64)[:, None]
    return {
        "ids": random.integers(1000, size=(count, length)),
        "mask": (np.arange(length) < lengths).astype(np.int64),
        "types": random.integers(2, size=(count, length)),
    }


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(1000, 6)
        self.lstm = nn.LSTM(6, 5, num_layers=2, bidirectional=True, batch_first=True)
        self.gru = nn.GRU(10, 4, batch_first=True)

    def forward(self, ids: Tensor) -> Tensor:
        states: Tensor = self.gru(self.lstm(self.embedding(ids))[0])[0]
        return states


def small_networks() -> Iterator[tuple[str, nn.Module, dict[str, Array]]]:
    """Networks of the usual blocks, small enough for the simulator."""
    torch.manual_seed(0)
    images = torch.randn(3, 3, 16, 16)
    mobile, efficient = models.mobilenetv3, models.efficientnet
    stem = partial(nn.Conv2d, 3, 16, 3, stride=2, padding=1)
    squeezed = partial(mobile.InvertedResidualConfig, 16, use_se=True, activation="HS", dilation=1, width_mult=1)
    vision = {
        "resnet": nn.Sequential(
            stem(),
            nn.MaxPool2d(3, 2, 1),
            models.resnet.BasicBlock(16, 16),
            models.resnet.Bottleneck(16, 4),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(16, 5),
        ),
        "mobilenet": mobile.MobileNetV3([squeezed(5, 32, 16, stride=1), squeezed(3, 24, 8, stride=2)], 16, 5),
        "efficientnet": efficient.EfficientNet([efficient.MBConvConfig(2, 3, 1, 8, 8, 2)], 0.2, num_classes=5),
        "vit": models.VisionTransformer(16, 4, num_layers=2, num_heads=2, hidden_dim=16, mlp_dim=32, num_classes=5),
        "decoder": nn.Sequential(
            stem(),
            nn.GroupNorm(4, 16),
            nn.PixelShuffle(2),
            nn.ReflectionPad2d(1),
            nn.AvgPool2d(3, 2),
            nn.ConvTranspose2d(4, 4, 4, 2, 1),
            nn.PReLU(4),
            nn.Upsample(scale_factor=2, mode="bilinear"),
        ),
    }
    for name, module in vision.items():
        yield name, as_if_trained(module, images), {"images": images.numpy()}
    yield "bert", Bert("sdpa"), sentences(3, 9)
    yield "tagger", Tagger(), {"ids": sentences(3, 7)["ids"]}
