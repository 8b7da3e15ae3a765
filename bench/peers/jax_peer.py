"""The process that times cases in JAX, on the CPU. XLA flushes denormals there by itself."""

import os
from functools import lru_cache

import jax

from jax_cases import CASES
from jax_training import Program
from worker import About, Job, Step, serve


def compiled(program: Program) -> Step:
    """The whole step as one call, which writes the new state over the old."""
    state = jax.tree.map(lambda array: array.copy(), program.state)
    inputs = program.inputs
    call = jax.jit(program.step, donate_argnums=0, keep_unused=True).lower(state, *inputs).compile()

    def step() -> None:
        nonlocal state
        state = jax.block_until_ready(call(state, *inputs))

    return step


@lru_cache(maxsize=1)
def steps(job: Job) -> list[Step]:
    if job.precision != "fp32":
        raise ValueError("the JAX cases are in fp32 only")
    return [compiled(program) for program in CASES[job.case](job.sizes)]


def about() -> About:
    return About(f"JAX {jax.__version__}", len(os.sched_getaffinity(0)))


if __name__ == "__main__":
    # Every step is waited for, so handing it to another thread only adds to its time.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    # The partitionable form hashes twice as often.
    jax.config.update("jax_threefry_partitionable", False)
    serve(about, steps)
