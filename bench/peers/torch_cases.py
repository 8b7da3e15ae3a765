"""The workloads of workloads.go, in PyTorch.

A case gives a step for each way of writing it that may be the fastest, the likeliest first.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sizes import Sizes
from worker import Step

Result = TypeVar("Result")


@dataclass(frozen=True)
class Setup:
    """How a case is built."""

    device: torch.device
    precision: str
    sizes: Sizes
    compiled: bool = False

    @property
    def dtype(self) -> torch.dtype:
        """That of inputs and activations. Weights and their updates are always fp32."""
        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    def compile(self, function: Callable[[], Result]) -> Callable[[], Result]:
        return torch.compile(function, dynamic=False) if self.compiled else function


def gemm(setup: Setup) -> Iterator[Step]:
    rows, n = setup.sizes.gemm()
    a, b, c = (torch.randn(height, n, dtype=setup.dtype) for height in (rows, n, rows))

    def step() -> None:
        torch.mm(a, b, out=c)

    yield step


def rbm(k: int, setup: Setup) -> Iterator[Step]:
    batch, visible, hidden = setup.sizes.rbm()
    v0 = (torch.rand(batch, visible) < 0.13).to(setup.dtype)
    weight = 0.01 * torch.randn(hidden, visible)
    hidden_bias, visible_bias = torch.zeros(hidden), torch.zeros(visible)
    groups: list[dict[str, list[Tensor] | float]] = [
        {"params": [weight], "weight_decay": 0.0002},
        {"params": [hidden_bias, visible_bias]},
    ]
    optimizer = torch.optim.SGD(groups, lr=0.1, momentum=0.9, fused=True)

    def compare(p: Tensor) -> Tensor:
        return torch.rand_like(p).lt_(p)

    def directions(draw: Callable[[Tensor], Tensor]) -> list[Tensor]:
        # Autocast would convert the weights again for every matmul, since they need no gradient.
        w, up, down = (master.to(setup.dtype) for master in (weight, hidden_bias, visible_bias))
        h0 = torch.addmm(up, v0, w.T).sigmoid_()
        v, h = v0, h0
        for _ in range(k):
            v = draw(torch.addmm(down, draw(h), w).sigmoid_())
            h = torch.addmm(up, v, w.T).sigmoid_()
        correlations = torch.mm(h.T, v).addmm_(h0.T, v0, beta=1 / batch, alpha=-1 / batch)
        return [direction.float() for direction in (correlations, (h - h0).mean(0), (v - v0).mean(0))]

    def step(chain: Callable[[], list[Tensor]]) -> None:
        weight.grad, hidden_bias.grad, visible_bias.grad = chain()
        optimizer.step()

    yield partial(step, setup.compile(partial(directions, compare)))
    yield partial(step, setup.compile(partial(directions, torch.bernoulli)))


def backpropagation(setup: Setup, net: nn.Module, optimizer: torch.optim.Optimizer, x: Tensor, y: Tensor) -> Step:
    loss = setup.compile(lambda: F.cross_entropy(net(x), y))

    def step() -> None:
        optimizer.zero_grad()
        # A CUDA graph cannot hold autocast's cache, and no weight is used twice.
        with torch.autocast(setup.device.type, torch.bfloat16, enabled=setup.precision == "bf16", cache_enabled=False):
            value = loss()
        torch.autograd.backward(value)
        optimizer.step()

    return step


def classifier(setup: Setup, net: nn.Module, shape: tuple[int, ...], classes: int, decay: float = 0) -> Iterator[Step]:
    for layout in [torch.channels_last, torch.contiguous_format][len(shape) != 4 :]:
        net = copy.deepcopy(net)
        for weight in net.parameters():
            if weight.dim() == 4:
                weight.data = weight.data.to(memory_format=layout)
        optimizer = torch.optim.SGD(net.parameters(), lr=0.001, momentum=0.9, weight_decay=decay, fused=True)
        x = torch.rand(shape, dtype=setup.dtype).to(memory_format=layout)
        yield backpropagation(setup, net, optimizer, x, torch.randint(classes, shape[:1]))


def mlp(setup: Setup) -> Iterator[Step]:
    batch, (*widths, classes) = setup.sizes.mlp()
    hidden = [layer for n, m in pairwise(widths) for layer in (nn.Linear(n, m), nn.Sigmoid())]
    net = nn.Sequential(*hidden, nn.Linear(widths[-1], classes))
    return classifier(setup, net, (batch, widths[0]), classes)


def conv(inputs: int, outputs: int, size: int, stride: int = 1, pad: int = 0, groups: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, pad, groups=groups), nn.ReLU(inplace=True))


def dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(inplace=True))


def lenet(setup: Setup) -> Iterator[Step]:
    batch, side, classes = setup.sizes.lenet()
    features = [conv(1, 6, 5, pad=2), nn.MaxPool2d(2), conv(6, 16, 5), nn.MaxPool2d(2), nn.Flatten()]
    net = nn.Sequential(*features, dense(400, 120), dense(120, 84), nn.Linear(84, classes))
    return classifier(setup, net, (batch, 1, side, side), classes)


class TowerLRN(nn.Module):
    """LRN within each half of the channels.

    The window's sum is a 1x1 convolution with a band matrix, which keeps the
    memory layout and is faster than torch's own local_response_norm.
    """

    band: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        index = torch.arange(channels // 2)
        band = 1e-4 * ((index[:, None] - index).abs() <= 2).float()
        self.register_buffer("band", band.repeat(2, 1)[:, :, None, None])

    def forward(self, x: Tensor) -> Tensor:
        # Autocast would cast the power to fp32, and all that follows it.
        with torch.autocast(x.device.type, enabled=False):
            return x * F.conv2d(x * x, self.band.to(x.dtype), groups=2).add_(2).pow(-0.75)


def alexnet(setup: Setup) -> Iterator[Step]:
    """The two towers as grouped convolutions, which is the same function in fewer calls."""
    batch, side, features, classes = setup.sizes.alexnet()
    pool = partial(nn.MaxPool2d, 3, 2)
    net = nn.Sequential(
        *[conv(3, 96, 11, stride=4), TowerLRN(96), pool()],
        *[conv(96, 256, 5, pad=2, groups=2), TowerLRN(256), pool()],
        *[conv(256, 384, 3, pad=1), conv(384, 384, 3, pad=1, groups=2), conv(384, 256, 3, pad=1, groups=2), pool()],
        *[nn.Flatten(), dense(features, 4096), nn.Dropout(), dense(4096, 4096), nn.Dropout(), nn.Linear(4096, classes)],
    )
    return classifier(setup, net, (batch, 3, side, side), classes, decay=0.0005)


def normed(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.branch = nn.Sequential(
            normed(inputs, outputs, 3, stride), nn.ReLU(inplace=True), normed(outputs, outputs, 3)
        )
        self.shortcut = nn.Identity() if stride == 1 else normed(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.branch(x)
        return y.add_(self.shortcut(x)).relu_()


def resnet20(setup: Setup) -> Iterator[Step]:
    batch, side, widths, classes = setup.sizes.resnet20()
    blocks = [Residual(*pair) for pair in pairwise(widths)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], classes)]
    net = nn.Sequential(normed(3, widths[0], 3), nn.ReLU(inplace=True), *blocks, *head)
    return classifier(setup, net, (batch, 3, side, side), classes)


class CharacterModel(nn.Module):
    def __init__(self, symbols: int, embedding: int, hidden: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols, embedding)
        self.lstm, self.output = nn.LSTM(embedding, hidden, 2), nn.Linear(hidden, symbols)

    def forward(self, symbols: Tensor) -> Tensor:
        scores: Tensor = self.output(self.lstm(self.embedding(symbols))[0])
        return scores.flatten(0, 1)


def lstm(setup: Setup) -> Iterator[Step]:
    batch, symbols, embedding, hidden, steps = setup.sizes.lstm()
    net, text = CharacterModel(symbols, embedding, hidden), torch.randint(symbols, (steps, batch))
    optimizer = torch.optim.Adam(net.parameters(), fused=True, capturable=setup.device.type == "cuda")
    yield backpropagation(setup, net, optimizer, text, text.flatten())


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.projection = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in self.qkv(x).chunk(3, 2))
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.projection(attended.transpose(1, 2).flatten(2))
        y: Tensor = x + self.feed_forward(x)
        return y


class GPT(nn.Module):
    def __init__(self, symbols: int, context: int, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.02 * torch.randn(symbols, width))
        self.positions = nn.Parameter(0.02 * torch.randn(context, width))
        self.blocks = nn.Sequential(*(Block(width, heads) for _ in range(layers)), nn.LayerNorm(width))

    def forward(self, symbols: Tensor) -> Tensor:
        features = self.blocks(F.embedding(symbols, self.embedding) + self.positions)
        return F.linear(features, self.embedding).flatten(0, 1)


def attention(setup: Setup) -> Iterator[Step]:
    batch, _, context, width, heads, _ = setup.sizes.gpt()
    shape = (batch, context, heads, width // heads)
    q, k, v, dy = (torch.randn(shape, dtype=setup.dtype).transpose(1, 2).requires_grad_(i < 3) for i in range(4))
    attend = setup.compile(lambda: F.scaled_dot_product_attention(q, k, v, is_causal=True))

    def step() -> None:
        torch.autograd.grad(attend(), (q, k, v), dy)

    yield step


def gpt(setup: Setup) -> Iterator[Step]:
    batch, symbols, context, width, heads, layers = setup.sizes.gpt()
    net = GPT(symbols, context, width, heads, layers)
    text = torch.randint(symbols, (batch, context))
    optimizer = torch.optim.Adam(net.parameters(), fused=True, capturable=setup.device.type == "cuda")
    yield backpropagation(setup, net, optimizer, text, text.flatten())


CASES: dict[str, Callable[[Setup], Iterator[Step]]] = {
    "gemm": gemm,
    "rbm-cd1": partial(rbm, 1),
    "rbm-cd25": partial(rbm, 25),
    "mlp": mlp,
    "lenet": lenet,
    "alexnet": alexnet,
    "resnet20": resnet20,
    "lstm": lstm,
    "gpt": gpt,
    "attention": attention,
}
