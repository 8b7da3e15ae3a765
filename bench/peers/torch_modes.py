"""Times a case in one of PyTorch's modes."""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from multiprocessing import get_context

import torch

from torch_cases import CASES, Setup, Step

MODES = ["eager", "graph", "compile", "compile+graph"]
WARM_STEPS, MIN_STEPS = 2, 5


class Captured:
    """A whole step, with its update, as one CUDA graph."""

    def __init__(self, step: Step) -> None:
        # The graph holds only addresses; the step owns the tensors.
        self.step, self.graph = step, torch.cuda.CUDAGraph()
        # Compiling, cuDNN's search and the optimizer's state must come first, and off the default stream.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                step()
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(self.graph):
            step()

    def __call__(self) -> None:
        self.graph.replay()


@lru_cache(maxsize=2)
def variants(case: str, setup: Setup) -> list[Step]:
    if setup.compiled:
        # The cases share their code, and after a few recompilations PyTorch would quietly run it eagerly.
        torch.compiler.reset()
    # A default device slows every call, so it is set only for building.
    with setup.device:
        # The compiler chooses layouts for itself.
        return list(islice(CASES[case](setup), 1 if setup.compiled else None))


@lru_cache(maxsize=len(MODES))
def steps(case: str, setup: Setup, mode: str) -> list[Step]:
    built = variants(case, replace(setup, compiled="compile" in mode))
    return [Captured(step) for step in built] if "graph" in mode else built


def median_ms(step: Step, device: torch.device, seconds: float) -> float:
    times: list[float] = []
    deadline = 0.0
    while len(times) < WARM_STEPS + MIN_STEPS or time.perf_counter() < deadline:
        start = time.perf_counter()
        step()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - start)
        if len(times) == WARM_STEPS:
            deadline = time.perf_counter() + seconds
    return 1000 * statistics.median(times[WARM_STEPS:])


def fastest_ms(case: str, setup: Setup, mode: str, seconds: float) -> float:
    torch.set_flush_denormal(True)
    if setup.device.type == "cuda":
        torch.cuda.set_device(setup.device.index or 0)
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = setup.precision != "fp32"
        torch.backends.cudnn.benchmark = True
    try:
        return min(median_ms(step, setup.device, seconds) for step in steps(case, setup, mode))
    except Exception as error:
        # The compiler's errors hold frames, which cannot be sent to another process.
        raise RuntimeError(f"{type(error).__name__}: {error}") from None


class Worker:
    """Runs PyTorch in another process, since a failed capture or kernel spoils the one it happens in."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self.pool = ProcessPoolExecutor(1, get_context("spawn"))

    def stop(self) -> None:
        self.pool.shutdown()

    def time(self, case: str, setup: Setup, mode: str, seconds: float) -> float:
        try:
            return self.pool.submit(fastest_ms, case, setup, mode, seconds).result()
        except Exception:
            self.stop()
            self.start()
            raise
