"""The cases of internal/testkit/parity/cases_test.go, in PyTorch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor, nn, optim
from torch.nn.functional import (
    cross_entropy,
    gelu,
    interpolate,
    linear,
    mse_loss,
    pad,
    scaled_dot_product_attention,
    silu,
)
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.optim.lr_scheduler import LambdaLR, LRScheduler
from transformers import GPT2Config, GPT2Model, LlamaConfig
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding, apply_rotary_pos_emb

from twins import ResNet20

STEPS = 20

Outputs = dict[str, Tensor]


@dataclass(frozen=True)
class Batch:
    """Gives the inputs and targets of a step, by name and shape."""

    numbers: Callable[[str, tuple[int, ...]], Tensor]

    def choices(self, name: str, count: int, limit: int) -> Tensor:
        return self.numbers(name, (count, limit)).argmax(1)

    def classify(self, scores: Tensor) -> Outputs:
        return {"scores": scores, "loss": cross_entropy(scores, self.choices("classes", *scores.shape))}

    def regress(self, **results: Tensor) -> Outputs:
        losses = [mse_loss(y, self.numbers(f"target.{name}", y.shape).detach()) for name, y in results.items()]
        return results | {"loss": torch.stack(losses).sum()}


class Perceptron(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(17, 21), nn.Linear(21, 19)

    def forward(self, batch: Batch) -> Outputs:
        return batch.classify(self.fc2(self.fc1(batch.numbers("x", (6, 17))).tanh()))


class Normed(nn.Module):
    def __init__(self, norm: Callable[[int], nn.Module], *shape: int) -> None:
        super().__init__()
        self.norm, self.shape = norm(shape[-1]), shape

    def forward(self, batch: Batch) -> Outputs:
        channels = -1 if isinstance(self.norm, nn.LayerNorm | nn.RMSNorm) else 1
        x = batch.numbers("x", self.shape) + 2
        return batch.regress(y=self.norm(x.movedim(-1, channels)).movedim(channels, -1))


class ConvolveImages(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.Conv2d(4, 6, 3, stride=(2, 3), dilation=(2, 1), padding=(1, 2), groups=2)
        self.depthwise = nn.Conv2d(6, 12, 3, padding=1, groups=6)
        self.up = nn.ConvTranspose2d(12, 6, 3, (3, 2), padding=1, output_padding=(2, 1), groups=3, dilation=(1, 2))

    def forward(self, batch: Batch) -> Outputs:
        x = batch.numbers("x", (2, 9, 8, 4)).movedim(-1, 1)
        down = self.down(pad(pad(x, (2, 1, 0, 0), "reflect"), (0, 0, 0, 2), "replicate"))
        results = {
            "up": self.up(self.depthwise(down)),
            "nearest": interpolate(down, (7, 3), mode="nearest"),
            "bilinear": interpolate(down, (3, 8), mode="bilinear"),
        }
        return batch.regress(**{name: y.movedim(1, -1) for name, y in results.items()})


class ConvolveSequences(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.causal = nn.Conv1d(5, 8, 3, dilation=2)
        self.up = nn.ConvTranspose1d(8, 6, 4, stride=2, padding=1, output_padding=1)

    def forward(self, batch: Batch) -> Outputs:
        causal = self.causal(pad(batch.numbers("x", (3, 11, 5)).mT, (4, 0)))
        return batch.regress(up=self.up(causal).mT, products=batch.numbers("queries", (2, 1, 7, 8)) @ causal)


class Residual(ResNet20):
    def __init__(self, width: int, side: int, items: int) -> None:
        super().__init__(classes=10, width=width)
        self.shape = (items, side, side, 3)

    def __call__(self, batch: Batch) -> Outputs:
        return batch.classify(super().__call__(batch.numbers("x", self.shape).movedim(-1, 1).contiguous()))


class Recurrent(nn.Module):
    length, items, inputs, hidden = 6, 5, 7, 18

    def __init__(
        self, cell: Callable[..., nn.Module], layers: int = 1, bidirectional: bool = False, packed: bool = False
    ) -> None:
        super().__init__()
        self.rnn = cell(self.inputs, self.hidden, layers, bidirectional=bidirectional)
        self.states, self.packed = layers * (1 + bidirectional), packed

    def forward(self, batch: Batch) -> Outputs:
        x, has_cell = batch.numbers("x", (self.length, self.items, self.inputs)), isinstance(self.rnn, nn.LSTM)
        if self.packed:
            lengths = batch.choices("lengths", self.items, self.length) + 1
            h, c = (batch.numbers(name, (self.states, self.items, self.hidden)) for name in "hc")
            y, after = self.rnn(pack_padded_sequence(x, lengths, enforce_sorted=False), (h, c) if has_cell else h)
            y, _ = pad_packed_sequence(y, total_length=self.length)
        else:
            y, after = self.rnn(x)
        return batch.regress(y=y, h=after[0], c=after[1]) if has_cell else batch.regress(y=y, h=after)


class Activations(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc = nn.Linear(17, 21, bias=False)

    def forward(self, batch: Batch) -> Outputs:
        x = 6 * self.fc(batch.numbers("x", (6, 17)))
        return batch.regress(gelu=gelu(x), tanh=gelu(x, approximate="tanh"), silu=silu(x))


ITEMS, LENGTH, MEMORY_LENGTH, WIDTH, HEADS = 3, 7, 5, 18, 3
# PyTorch's masks are true where a step may not look.
FUTURE = torch.ones(LENGTH, LENGTH, dtype=torch.bool).triu(1)


def sequences(batch: Batch, name: str, length: int) -> Tensor:
    """Large enough that attention is far from uniform."""
    return 4 * batch.numbers(name, (ITEMS, length, WIDTH))


def padding(batch: Batch, length: int) -> Tensor:
    """Leaves two steps or more, since with one a query would have no gradient."""
    return torch.arange(length) >= batch.choices("lengths", ITEMS, length - 1)[:, None] + 2


class SelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attn = nn.MultiheadAttention(WIDTH, HEADS, batch_first=True)

    def forward(self, batch: Batch) -> Outputs:
        x = sequences(batch, "x", LENGTH)
        return batch.regress(y=self.attn(x, x, x, attn_mask=FUTURE)[0])


class RotaryAttention(SelfAttention):
    def forward(self, batch: Batch) -> Outputs:
        x = sequences(batch, "x", LENGTH)
        projected = linear(x, self.attn.in_proj_weight, self.attn.in_proj_bias)
        q, k, v = projected.unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        rotary = LlamaRotaryEmbedding(LlamaConfig(hidden_size=WIDTH, num_attention_heads=HEADS))
        q, k = apply_rotary_pos_emb(q, k, *rotary(x, torch.arange(LENGTH)[None]))
        return batch.regress(y=self.attn.out_proj(scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)))


class CrossAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attn = nn.MultiheadAttention(WIDTH, HEADS, bias=False, batch_first=True)

    def forward(self, batch: Batch) -> Outputs:
        memory = sequences(batch, "memory", MEMORY_LENGTH)
        y, _ = self.attn(sequences(batch, "x", LENGTH), memory, memory, padding(batch, MEMORY_LENGTH))
        return batch.regress(y=y)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.block = nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0, gelu, batch_first=True, norm_first=True)

    def forward(self, batch: Batch) -> Outputs:
        x = batch.numbers("x", (ITEMS, LENGTH, WIDTH))
        return batch.regress(y=self.block(x, src_key_padding_mask=padding(batch, LENGTH)))


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.block = nn.TransformerDecoderLayer(WIDTH, HEADS, 23, 0, silu, batch_first=True, norm_first=True)

    def forward(self, batch: Batch) -> Outputs:
        x = batch.numbers("x", (ITEMS, LENGTH, WIDTH))
        memory = sequences(batch, "memory", MEMORY_LENGTH)
        return batch.regress(y=self.block(x, memory, FUTURE, memory_key_padding_mask=padding(batch, MEMORY_LENGTH)))


class GPT(nn.Module):
    symbols = 11

    def __init__(self) -> None:
        super().__init__()
        config = GPT2Config(n_embd=WIDTH, n_layer=2, n_head=HEADS, bos_token_id=None, eos_token_id=None)
        config.update({"vocab_size": self.symbols, "n_positions": LENGTH})
        self.transformer = GPT2Model(config).eval()  # for no dropout

    def forward(self, batch: Batch) -> Outputs:
        windows = batch.choices("windows", ITEMS * LENGTH, self.symbols).reshape(ITEMS, LENGTH)
        features = self.transformer(windows).last_hidden_state
        return batch.classify(linear(features, self.transformer.wte.weight).flatten(0, 1))


def constant(optimizer: optim.Optimizer) -> LRScheduler:
    return LambdaLR(optimizer, lambda _: 1)


def warm_cosine(optimizer: optim.Optimizer) -> LRScheduler:
    warm_up = optim.lr_scheduler.LinearLR(optimizer, start_factor=0.02, total_iters=STEPS // 4)
    return optim.lr_scheduler.ChainedScheduler([warm_up, optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)])


@dataclass(frozen=True)
class Case:
    module: Callable[[], nn.Module]
    optimizer: Callable[[Iterator[nn.Parameter]], optim.Optimizer] = partial(optim.SGD, lr=0.5, momentum=0.9)
    schedule: Callable[[optim.Optimizer], LRScheduler] = constant
    clipped: slice = field(default_factory=lambda: slice(None))  # of the parameters
    clip_norm: float | None = None
    max_norm: float | None = None
    large: bool = False


def grouped(parameters: Iterator[nn.Parameter]) -> optim.Optimizer:
    weight1, bias1, weight2, bias2 = parameters
    adamw = optim.AdamW([weight2], lr=0.03, weight_decay=0.5)
    adamw.add_param_group({"params": [bias2], "weight_decay": 0})
    adamw.add_param_group({"params": [weight1], "lr": 0.009})
    adamw.add_param_group({"params": [bias1], "lr": 0.009, "weight_decay": 0})
    return adamw


def two_optimizers(parameters: Iterator[nn.Parameter]) -> optim.Optimizer:
    """The second follows each step of the first. Neither has the first layer's bias."""
    weight1, _, *rest = parameters
    first = optim.SGD([weight1], lr=0.5, momentum=0.9, weight_decay=0.05)
    second = optim.Adadelta(rest, lr=2)
    first.register_step_post_hook(lambda *_: second.step())
    return first


def gpt_adamw(parameters: Iterator[nn.Parameter]) -> optim.Optimizer:
    everything = list(parameters)
    matrices = [p for p in everything if p.dim() > 1]
    adamw = optim.AdamW(matrices, lr=0.1, betas=(0.9, 0.99), eps=1e-4, weight_decay=0.1)
    adamw.add_param_group({"params": [p for p in everything if p.dim() == 1], "weight_decay": 0})
    return adamw


def warm_linear(optimizer: optim.Optimizer) -> LRScheduler:
    """The first twentieth, which warms up, is one step."""
    return LambdaLR(optimizer, lambda step: 1 - step / STEPS if step else 0.02)


halving = partial(optim.lr_scheduler.MultiStepLR, milestones=[10, 15], gamma=0.5)
residual = partial(optim.SGD, lr=0.1, momentum=0.9, weight_decay=5e-4)

CASES = {
    "batch-norm": Case(partial(Normed, nn.BatchNorm1d, 9, 19)),
    "batch-norm-images": Case(partial(Normed, nn.BatchNorm2d, 3, 5, 4, 19)),
    "layer-norm": Case(partial(Normed, nn.LayerNorm, 3, 5, 19)),
    "conv-images": Case(ConvolveImages),
    "conv-sequences": Case(ConvolveSequences),
    "rms-norm": Case(partial(Normed, partial(nn.RMSNorm, eps=1e-5), 3, 5, 19)),
    "group-norm": Case(partial(Normed, partial(nn.GroupNorm, 3), 3, 5, 4, 18)),
    "activations": Case(Activations, partial(optim.SGD, lr=0.03)),
    "self-attention": Case(SelfAttention),
    "rotary-attention": Case(RotaryAttention),
    "cross-attention": Case(CrossAttention, residual),
    "transformer-encoder": Case(Encoder),
    "transformer-decoder": Case(Decoder, residual),
    "gpt": Case(GPT, gpt_adamw, warm_linear, clip_norm=1),
    "resnet20-narrow": Case(partial(Residual, 4, 8, 4), residual),
    "resnet20": Case(partial(Residual, 16, 32, 8), residual, large=True),
    "sgd": Case(Perceptron, partial(optim.SGD, lr=0.5)),
    "sgd-momentum": Case(Perceptron, partial(optim.SGD, lr=0.3, momentum=0.9, weight_decay=0.05)),
    "sgd-nesterov": Case(Perceptron, partial(optim.SGD, lr=0.3, momentum=0.9, weight_decay=0.05, nesterov=True)),
    "rprop": Case(Perceptron, optim.Rprop),
    "adagrad": Case(Perceptron, partial(optim.Adagrad, weight_decay=0.05)),
    "adadelta": Case(Perceptron, partial(optim.Adadelta, weight_decay=0.05)),
    "rmsprop": Case(Perceptron, partial(optim.RMSprop, weight_decay=0.05)),
    "rmsprop-momentum": Case(Perceptron, partial(optim.RMSprop, momentum=0.8)),
    "adam": Case(Perceptron, partial(optim.Adam, weight_decay=0.05)),
    "adamw": Case(Perceptron, partial(optim.AdamW, lr=0.03, weight_decay=0.5), halving),
    "adam-betas": Case(Perceptron, partial(optim.Adam, lr=0.03, betas=(0.5, 0.9), eps=0.01)),
    "adam-zero-beta": Case(Perceptron, partial(optim.Adam, lr=0.03, betas=(0.0, 0.999))),
    "adadelta-rho": Case(Perceptron, partial(optim.Adadelta, rho=0.6, eps=1e-3)),
    "adagrad-epsilon": Case(Perceptron, partial(optim.Adagrad, eps=0.05)),
    "rmsprop-alpha": Case(Perceptron, partial(optim.RMSprop, alpha=0.7, eps=0.02)),
    "groups": Case(Perceptron, grouped, halving),
    "two-optimizers": Case(Perceptron, two_optimizers, clipped=slice(1), clip_norm=0.5),
    "clip": Case(Perceptron, partial(optim.SGD, lr=0.5, momentum=0.9, weight_decay=0.05), clip_norm=0.9),
    "max-norm": Case(Perceptron, partial(optim.SGD, lr=0.5), max_norm=0.6),
    "warm-cosine": Case(Perceptron, partial(optim.SGD, lr=1, momentum=0.9), warm_cosine),
}
for name, cell in [("lstm", nn.LSTM), ("gru", nn.GRU), ("elman", nn.RNN)]:
    CASES[name] = Case(partial(Recurrent, cell))
    CASES[f"{name}-stacked"] = Case(partial(Recurrent, cell, layers=2))
    CASES[f"{name}-bidirectional"] = Case(partial(Recurrent, cell, bidirectional=True))
    CASES[f"{name}-packed"] = Case(partial(Recurrent, cell, layers=2, bidirectional=True, packed=True))
