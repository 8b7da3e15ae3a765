"""The workloads of workloads.go, in JAX. Images have their channels last, as XLA's convolutions want.

A case gives a program for each way of writing it that may be the fastest.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import jax
from jax import Array, lax, nn
from jax import numpy as jnp

from jax_training import (
    Layer,
    Program,
    Tree,
    Weights,
    biased,
    filled,
    integers,
    kernel,
    momentum,
    normal,
    scale_and_shift,
    uniform,
    with_adam,
    with_sgd,
    zeros_like,
)
from sizes import Sizes


def gemm(sizes: Sizes) -> Iterator[Program]:
    rows, n = sizes.gemm()
    yield Program(lambda _, a, b: a @ b, normal(rows, n), (normal(rows, n), normal(n, n)))


def draw(key: Array, p: Array) -> Array:
    return jax.random.bernoulli(key, p).astype(p.dtype)


def rbm(k: int, sizes: Sizes) -> Iterator[Program]:
    batch, visible, hidden = sizes.rbm()
    v0 = (uniform(batch, visible) < 0.13).astype(jnp.float32)
    weights: Weights = [(normal(visible, hidden, scale=0.01),), (filled(0, hidden), filled(0, visible))]

    def step(state: tuple[Weights, Weights, Array], v0: Array) -> Tree:
        weights, velocity, key = state
        (w,), (up, down) = weights
        key, chain = jax.random.split(key)

        def gibbs(layers: Layer, keys: Array) -> tuple[Layer, None]:
            v = draw(keys[0], nn.sigmoid(draw(keys[1], layers[1]) @ w.T + down))
            return (v, nn.sigmoid(v @ w + up)), None

        h0 = nn.sigmoid(v0 @ w + up)
        (v, h), _ = lax.scan(gibbs, (v0, h0), jax.random.split(chain, (k, 2)))
        correlations = jnp.concatenate([v, -v0]).T @ jnp.concatenate([h, h0]) / batch
        gradient = [(correlations + 0.0002 * w,), ((h - h0).mean(0), (v - v0).mean(0))]
        return *momentum(weights, velocity, gradient, 0.1), key

    for generator in ("threefry2x32", "unsafe_rbg"):
        yield Program(step, (weights, zeros_like(weights), jax.random.key(0, impl=generator)), (v0,))


def dense(layer: Layer, x: Array) -> Array:
    return x @ layer[0] + layer[1]


def mlp(sizes: Sizes) -> Iterator[Program]:
    batch, widths = sizes.mlp()

    def net(weights: Weights, x: Array, _: Tree) -> tuple[Array, Tree]:
        for layer in weights[:-1]:
            x = nn.sigmoid(dense(layer, x))
        return dense(weights[-1], x), ()

    yield with_sgd(net, [biased(*pair) for pair in pairwise(widths)], uniform(batch, widths[0]), widths[-1])


def convolve(w: Array, x: Array, stride: int, pad: int) -> Array:
    return lax.conv_general_dilated(x, w, (stride,) * 2, [(pad, pad)] * 2, dimension_numbers=("NHWC", "HWIO", "NHWC"))


def conv(layer: Layer, x: Array, stride: int = 1, pad: int = 0) -> Array:
    return nn.relu(convolve(layer[0], x, stride, pad) + layer[1])


def max_pool(x: Array, size: int = 2) -> Array:
    pooled: Array = lax.reduce_window(x, -jnp.inf, lax.max, (1, size, size, 1), (1, 2, 2, 1), "VALID")
    return pooled


def max_pool_by_reshape(x: Array) -> Array:
    batch, side, _, channels = x.shape
    half = side // 2
    return x[:, : 2 * half, : 2 * half].reshape(batch, half, 2, half, 2, channels).max((2, 4))


def lenet(sizes: Sizes) -> Iterator[Program]:
    batch, side, classes = sizes.lenet()
    weights = [biased(5, 5, 1, 6), biased(5, 5, 6, 16), biased(400, 120), biased(120, 84), biased(84, classes)]

    def net(pool: Callable[[Array], Array], weights: Weights, x: Array, _: Tree) -> tuple[Array, Tree]:
        x = pool(conv(weights[0], x, pad=2))
        x = pool(conv(weights[1], x)).reshape(batch, -1)
        for layer in weights[2:4]:
            x = nn.relu(dense(layer, x))
        return dense(weights[4], x), ()

    for pool in (max_pool, max_pool_by_reshape):
        yield with_sgd(partial(net, pool), weights, uniform(batch, side, side, 1), classes)


def lrn(x: Array) -> Array:
    """The window's sum is a product with a band matrix, and the power of -3/4 is made of square roots."""
    index = jnp.arange(x.shape[-1])
    band = 1e-4 * (abs(index[:, None] - index) <= 2)
    root = lax.rsqrt(2 + (x * x) @ band)
    return x * root * jnp.sqrt(root)


def alexnet(sizes: Sizes) -> Iterator[Program]:
    """The two towers apart, since XLA has no fast gradient of a grouped convolution."""
    batch, side, features, classes = sizes.alexnet()
    shapes = [(11, 11, 3, 96), (5, 5, 48, 256), (3, 3, 256, 384), (3, 3, 192, 384), (3, 3, 192, 256)]
    weights = [biased(*shape) for shape in [*shapes, *pairwise([features, 4096, 4096, classes])]]

    def halves(x: Array) -> list[Array]:
        return list(jnp.split(x, 2, -1))

    def in_towers(layer: Layer, towers: list[Array], pad: int) -> list[Array]:
        return [conv((w, b), x, pad=pad) for w, b, x in zip(halves(layer[0]), halves(layer[1]), towers, strict=True)]

    def net(weights: Weights, x: Array, key: Tree) -> tuple[Array, Tree]:
        assert isinstance(key, Array)
        towers = [max_pool(lrn(half), 3) for half in halves(conv(weights[0], x, stride=4))]
        towers = [max_pool(lrn(half), 3) for half in in_towers(weights[1], towers, 2)]
        towers = halves(conv(weights[2], jnp.concatenate(towers, -1), pad=1))
        towers = in_towers(weights[4], in_towers(weights[3], towers, 1), 1)
        x = max_pool(jnp.concatenate(towers, -1), 3).reshape(batch, -1)
        for layer in weights[5:7]:
            key, mask = jax.random.split(key)
            x = nn.relu(dense(layer, x))
            x *= 2 * draw(mask, jnp.full_like(x, 0.5))
        return dense(weights[7], x), key

    yield with_sgd(net, weights, uniform(batch, side, side, 3), classes, jax.random.key(0), decay=0.0005)


def resnet20(sizes: Sizes) -> Iterator[Program]:
    batch, side, widths, classes = sizes.resnet20()
    shapes = [(3, 3, 3, widths[0])]
    for inputs, outputs in pairwise(widths):
        shapes += [(3, 3, inputs, outputs), (3, 3, outputs, outputs)]
        if inputs != outputs:
            shapes.append((1, 1, inputs, outputs))
    weights: Weights = [(kernel(*shape), *scale_and_shift(shape[-1])) for shape in shapes]
    weights.append(biased(widths[-1], classes))

    def net(weights: Weights, x: Array, running: Tree) -> tuple[Array, Tree]:
        layers = iter(weights)
        moments: Weights = []

        def normed(x: Array, stride: int = 1) -> Array:
            w, scale, shift = next(layers)
            x = convolve(w, x, stride, len(w) // 2)
            mean = x.mean((0, 1, 2))
            variance = (x * x).mean((0, 1, 2)) - mean * mean
            moments.append((variance, mean))
            return (x - mean) * (scale * lax.rsqrt(variance + 1e-5)) + shift

        x = nn.relu(normed(x))
        for inputs, outputs in pairwise(widths):
            stride = outputs // inputs
            branch = normed(nn.relu(normed(x, stride)))
            x = nn.relu(branch + (x if stride == 1 else normed(x, stride)))
        running = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, running, moments)
        return dense(next(layers), x.mean((1, 2))), running

    running = [scale_and_shift(shape[-1]) for shape in shapes]
    yield with_sgd(net, weights, uniform(batch, side, side, 3), classes, running)


def lstm(sizes: Sizes) -> Iterator[Program]:
    batch, symbols, embedding, hidden, steps = sizes.lstm()
    recurrent = [(*biased(inputs, 4 * hidden), kernel(hidden, 4 * hidden)) for inputs in (embedding, hidden)]

    def cell(w: Array, state: Layer, inputs: Array) -> tuple[Layer, Array]:
        h, c = state
        i, f, g, o = jnp.split(inputs + h @ w, 4, -1)
        c = nn.sigmoid(f) * c + nn.sigmoid(i) * jnp.tanh(g)
        h = nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    def net(weights: Weights, text: Array) -> Array:
        x = weights[0][0][text.ravel()]
        for layer in weights[1:3]:
            # The inputs of all time steps take one matmul.
            inputs = dense(layer, x).reshape(steps, batch, -1)
            _, x = lax.scan(partial(cell, layer[2]), (jnp.zeros((batch, hidden)),) * 2, inputs)
            x = x.reshape(-1, hidden)
        return dense(weights[3], x)

    weights: Weights = [(normal(symbols, embedding),), *recurrent, biased(hidden, symbols)]
    yield with_adam(net, weights, integers(symbols, steps, batch))


def attend_by_library(q: Array, k: Array, v: Array) -> Array:
    return nn.dot_product_attention(q, k, v, is_causal=True)


def attend_heads_first(q: Array, k: Array, v: Array) -> Array:
    """On the CPU, JAX's own attention is no fused kernel, and this layout suits its batched matmuls."""
    q, k, v = (part.swapaxes(1, 2) for part in (q * q.shape[-1] ** -0.5, k, v))
    scores = jnp.where(jnp.tri(q.shape[2], dtype=bool), q @ k.mT, -jnp.inf)
    return (nn.softmax(scores) @ v).swapaxes(1, 2)


Attend: TypeAlias = Callable[[Array, Array, Array], Array]
ATTENTIONS: list[Attend] = [attend_by_library, attend_heads_first]


def attention(sizes: Sizes) -> Iterator[Program]:
    batch, _, context, width, heads, _ = sizes.gpt()
    arrays = [normal(batch, context, heads, width // heads) for _ in range(4)]

    def step(attend: Attend, _: Tree, q: Array, k: Array, v: Array, dy: Array) -> Tree:
        y, backward = jax.vjp(attend, q, k, v)
        return [y, *backward(dy)]

    for attend in ATTENTIONS:
        yield Program(partial(step, attend), arrays, arrays)


def layer_norm(layer: Layer, x: Array) -> Array:
    return nn.standardize(x, epsilon=1e-5) * layer[0] + layer[1]


def gpt(sizes: Sizes) -> Iterator[Program]:
    batch, symbols, context, width, heads, depth = sizes.gpt()
    weights: Weights = [(normal(symbols, width, scale=0.02), normal(context, width, scale=0.02))]
    for _ in range(depth):
        weights += [scale_and_shift(width), biased(width, 3 * width), biased(width, width)]
        weights += [scale_and_shift(width), biased(width, 4 * width), biased(4 * width, width)]
    weights.append(scale_and_shift(width))

    def net(attend: Attend, weights: Weights, text: Array) -> Array:
        embedding, positions = weights[0]
        x = (embedding[text] + positions).reshape(-1, width)
        for first in range(1, len(weights) - 1, 6):
            norm1, qkv, projection, norm2, up, down = weights[first : first + 6]
            parts = dense(qkv, layer_norm(norm1, x)).reshape(batch, context, 3, heads, -1)
            x += dense(projection, attend(*jnp.unstack(parts, axis=2)).reshape(-1, width))
            x += dense(down, nn.gelu(dense(up, layer_norm(norm2, x)), approximate=True))
        return layer_norm(weights[-1], x) @ embedding.T

    for attend in ATTENTIONS:
        yield with_adam(partial(net, attend), weights, integers(symbols, batch, context))


CASES: dict[str, Callable[[Sizes], Iterator[Program]]] = {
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
