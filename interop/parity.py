"""Records PyTorch's training steps, in the form that internal/testkit/parity/doc.go describes.

    interop/env python interop/parity.py

writes the golden records in internal/testkit/parity/testdata.
"""

import copy
import math
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import Tensor, nn

from origo import ROOT
from parity_cases import CASES, STEPS, Batch, Case

GOLDENS = ROOT / "internal" / "testkit" / "parity" / "testdata"
GOLDEN_CASES = [name for name, case in CASES.items() if not case.large]
GOLDEN_PLACES = 4
BATCH_PREFIX = "batch."
# Some ten times the rounding error of a ReLU's input.
RELU_MARGIN = 5e-5

Record = dict[str, Tensor]


def noise(name: str, step: int, count: int) -> Tensor:
    """Float64 numbers, uniform in [-1,1), from SplitMix64."""
    seed = zlib.crc32(f"{name} {step}".encode())
    z: NDArray[np.integer] = (np.arange(count, dtype=np.uint64) + (seed << 32)) * 0x9E3779B97F4A7C15
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return torch.from_numpy((z >> 40) / 2**23 - 1)


def drawn(name: str, step: int, shape: tuple[int, ...]) -> Tensor:
    """What a variable is before a step, unless the record says otherwise."""
    scale = 1 if name.startswith(BATCH_PREFIX) else 1 / math.sqrt(math.prod(shape[1:] or shape))
    return (noise(name, step, math.prod(shape)) * scale).float().reshape(shape)


def sketch(key: str, step: int, tensor: Tensor, exact: bool) -> Tensor:
    values = tensor.detach().double().flatten()
    places = len(values) if exact else min(len(values), GOLDEN_PLACES)
    signed = values * torch.ones_like(values).copysign(noise(key, step, len(values)))
    sums = nn.functional.pad(signed, (0, -len(values) % places)).reshape(-1, places).sum(0)
    return torch.cat([values.norm()[None], sums]).float()


def variables(module: nn.Module) -> dict[str, Tensor]:
    return {name: value for name, value in module.state_dict().items() if value.is_floating_point()}


def avoid_ties(module: nn.Module, batch: Batch) -> None:
    """Raises batch norms' biases, by a hair, until no ReLU's input is within rounding of zero.

    Such an input may fall either way, and one that does changes the gradient by far more than the
    tolerance. A step of resnet20 has over a million inputs, so this is too common to leave to luck.
    """
    probe = copy.deepcopy(module)
    biases: list[Tensor] = []

    def settle(_: nn.Module, inputs: tuple[Tensor]) -> None:
        while (tied := (inputs[0].abs() < RELU_MARGIN).any(dim=(0, 2, 3))).any():
            inputs[0].add_(RELU_MARGIN * tied[:, None, None])
            biases[-1].add_(RELU_MARGIN * tied)

    for original, layer in zip(module.modules(), probe.modules(), strict=True):
        if isinstance(layer, nn.BatchNorm2d):
            layer.register_forward_pre_hook(lambda *_, norm=original: biases.append(norm.bias))
        elif isinstance(layer, nn.ReLU):
            layer.register_forward_pre_hook(settle)
    with torch.no_grad():
        probe(batch)


class Recorder:
    """Trains a case. An exact record is of a real run; any other starts each step from noise."""

    def __init__(self, case: Case, exact: bool) -> None:
        self.case, self.exact, self.module = case, exact, case.module()
        self.optimizer = case.optimizer(self.module.parameters())
        self.scheduler = case.schedule(self.optimizer)
        self.rows: dict[str, list[Tensor]] = defaultdict(list)

    def record(self, starts: Record | None = None) -> Record:
        """Takes every step. starts, an earlier record, fixes where each begins, which rounding might move."""
        for step in range(STEPS):
            self.take(step, starts)
        return {key: torch.stack(rows) for key, rows in self.rows.items() if not self.is_noise(key)}

    def is_noise(self, key: str) -> bool:
        role, name = key.split("/")
        return role == "given" and all(row.equal(drawn(name, i, row.shape)) for i, row in enumerate(self.rows[key]))

    def take(self, step: int, starts: Record | None) -> None:
        inputs: dict[str, Tensor] = {}

        def numbers(name: str, shape: tuple[int, ...]) -> Tensor:
            inputs[BATCH_PREFIX + name] = drawn(BATCH_PREFIX + name, step, shape).requires_grad_()
            return inputs[BATCH_PREFIX + name]

        before = self.start(step, Batch(numbers), starts)
        self.module.zero_grad()
        outputs = self.module(Batch(numbers))
        outputs["loss"].backward()
        leaves = inputs | dict(self.module.named_parameters())
        self.keep("output", step, outputs)
        self.keep("gradient", step, {name: leaf.grad for name, leaf in leaves.items() if leaf.grad is not None})
        self.update()
        self.keep("update", step, {name: value - before[name] for name, value in variables(self.module).items()})

    def start(self, step: int, batch: Batch, starts: Record | None) -> dict[str, Tensor]:
        state = variables(self.module)
        if step == 0 or not self.exact:
            for name, value in state.items():
                fresh = drawn(name, step, value.shape)
                value.copy_(fresh.abs() if name.endswith("running_var") else fresh)
        if starts is None:
            avoid_ties(self.module, batch)
        for name, value in state.items():
            if starts is not None and f"given/{name}" in starts:
                value.copy_(starts[f"given/{name}"][step])
            self.rows[f"given/{name}"].append(value.clone())
        return {name: value.clone() for name, value in state.items()}

    def update(self) -> None:
        if self.case.clip_norm:
            nn.utils.clip_grad_norm_(list(self.module.parameters())[self.case.clipped], self.case.clip_norm)
        self.optimizer.step()
        self.scheduler.step()
        for weights in self.module.parameters():
            if self.case.max_norm and weights.dim() > 1:
                weights.detach().renorm_(2, 0, self.case.max_norm)

    def keep(self, role: str, step: int, tensors: dict[str, Tensor]) -> None:
        for name, tensor in tensors.items():
            self.rows[f"{role}/{name}"].append(sketch(f"{role}/{name}", step, tensor, self.exact))


def write(folder: Path, names: list[str], exact: bool) -> None:
    for name in names:
        save_file(Recorder(CASES[name], exact).record(), folder / f"{name}.safetensors")


if __name__ == "__main__":
    write(GOLDENS, GOLDEN_CASES, exact=False)
