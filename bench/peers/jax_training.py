"""What JAX leaves to other libraries: initial weights, a loss and optimizers. XLA fuses each update into one pass."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import jax
import numpy as np
from jax import Array
from jax import numpy as jnp

Tree: TypeAlias = "Array | Sequence[Tree]"
Layer: TypeAlias = Sequence[Array]
Weights: TypeAlias = list[Layer]

# Initial values come from NumPy, because JAX would compile a generator for each shape.
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Program:
    """A step takes the state and then the inputs, and returns the next state."""

    step: Callable[..., Tree]
    state: Tree
    inputs: Sequence[Array]


def uniform(*shape: int) -> Array:
    return jax.device_put(random.random(shape, np.float32))


def normal(*shape: int, scale: float = 1) -> Array:
    return jax.device_put(scale * random.standard_normal(shape, np.float32))


def integers(count: int, *shape: int) -> Array:
    return jax.device_put(random.integers(count, size=shape, dtype=np.int32))


def filled(value: float, *shape: int) -> Array:
    return jax.device_put(np.full(shape, value, np.float32))


def kernel(*shape: int) -> Array:
    """Weights whose last axis is the outputs, with the variance of PyTorch's."""
    return normal(*shape, scale=(3 * math.prod(shape[:-1])) ** -0.5)


def biased(*shape: int) -> Layer:
    return kernel(*shape), filled(0, shape[-1])


def scale_and_shift(width: int) -> Layer:
    return filled(1, width), filled(0, width)


def zeros_like(weights: Weights) -> Weights:
    return [tuple(filled(0, *array.shape) for array in layer) for layer in weights]


def cross_entropy(scores: Array, labels: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(scores), labels.reshape(-1, 1), axis=1).mean()


def momentum(weights: Tree, velocity: Tree, gradient: Tree, rate: float, decay: float = 0) -> tuple[Tree, Tree]:
    if decay:
        gradient = jax.tree.map(lambda g, w: g + decay * w, gradient, weights)
    velocity = jax.tree.map(lambda v, g: 0.9 * v + g, velocity, gradient)
    return jax.tree.map(lambda w, v: w - rate * v, weights, velocity), velocity


def with_sgd(
    net: Callable[[Weights, Array, Tree], tuple[Array, Tree]],
    weights: Weights,
    x: Array,
    classes: int,
    carried: Tree = (),
    decay: float = 0,
) -> Program:
    """Trains a classifier. Its net gives scores, and the next value of what it carries: a key, or statistics."""

    def loss(weights: Weights, carried: Tree, x: Array, y: Array) -> tuple[Array, Tree]:
        scores, carried = net(weights, x, carried)
        return cross_entropy(scores, y), carried

    def step(state: tuple[Weights, Weights, Tree], x: Array, y: Array) -> Tree:
        weights, velocity, carried = state
        gradient, carried = jax.grad(loss, has_aux=True)(weights, carried, x, y)
        return *momentum(weights, velocity, gradient, 0.001, decay), carried

    return Program(step, (weights, zeros_like(weights), carried), (x, integers(classes, len(x))))


def with_adam(net: Callable[[Weights, Array], Array], weights: Weights, text: Array) -> Program:
    """Trains a language model, whose net gives a row of scores for each symbol of the text."""

    def step(state: tuple[Weights, Weights, Weights, Array], text: Array) -> Tree:
        weights, mean, square, count = state
        gradient = jax.grad(lambda weights: cross_entropy(net(weights, text), text))(weights)
        count += 1
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
        rate = 0.001 / (1 - 0.9**count)
        unbias = 1 / (1 - 0.999**count)
        weights = jax.tree.map(lambda w, m, s: w - rate * m / (jnp.sqrt(unbias * s) + 1e-8), weights, mean, square)
        return weights, mean, square, count

    return Program(step, (weights, zeros_like(weights), zeros_like(weights), filled(0)), (text,))
