"""The sizes of the workloads in workloads.go, which every peer reads."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sizes:
    on_gpu: bool
    batch: int | None
    odd: bool

    def gemm(self) -> tuple[int, int]:
        """Rows of the result, and the side of the square operand."""
        n = (4096 if self.on_gpu else 1024) - 23 * self.odd
        return self.batch or n, n

    def rbm(self) -> tuple[int, int, int]:
        """Batch, visible units and hidden units."""
        visible, hidden = (729, 501) if self.odd else (784, 500)
        return self.batch or 100, visible, hidden

    def mlp(self) -> tuple[int, tuple[int, ...]]:
        """Batch, and the widths from input to classes."""
        return self.batch or 100, (729, 501, 499, 2001, 11) if self.odd else (784, 500, 500, 2000, 10)

    def lenet(self) -> tuple[int, int, int]:
        """Batch, image side and classes."""
        side, classes = (31, 11) if self.odd else (28, 10)
        return self.batch or 128, side, classes

    def alexnet(self) -> tuple[int, int, int, int]:
        """Batch, image side, inputs of the first dense layer, and classes."""
        side, features, classes = (195, 6400, 1001) if self.odd else (227, 9216, 1000)
        return self.batch or (128 if self.on_gpu else 32), side, features, classes

    def resnet20(self) -> tuple[int, int, list[int], int]:
        """Batch, image side, the widths of the stem and of each block, and classes."""
        side, width, classes = (33, 17, 11) if self.odd else (32, 16, 10)
        return self.batch or 128, side, [width] * 4 + [2 * width] * 3 + [4 * width] * 3, classes

    def lstm(self) -> tuple[int, int, int, int, int]:
        """Batch, symbols, embedding width, hidden width and time steps."""
        symbols, embedding, hidden, steps = (67, 63, 251, 99) if self.odd else (65, 64, 256, 100)
        return self.batch or 64, symbols, embedding, hidden, steps

    def gpt(self) -> tuple[int, int, int, int, int, int]:
        """Batch, symbols, context, width, heads and layers."""
        symbols, context, width, heads, layers = (50257, 1024, 768, 12, 12) if self.on_gpu else (65, 256, 128, 4, 4)
        if self.odd:
            context -= 5
            width = (heads - 1) * (width // heads + 1)
            heads -= 1
        return self.batch or 16, symbols, context, width, heads, layers
