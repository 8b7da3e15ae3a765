"""The process that times cases in PyTorch's modes, on the device that its argument names."""

import sys
from functools import lru_cache, partial
from itertools import islice

import torch

from torch_cases import CASES, Setup
from worker import About, Job, Step, serve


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


def synchronized(step: Step) -> None:
    step()
    torch.cuda.synchronize()


@lru_cache(maxsize=4)
def steps(device: torch.device, job: Job) -> list[Step]:
    setup = Setup(device, job.precision, job.sizes, compiled="compile" in job.mode)
    if device.type == "cuda":
        torch.cuda.set_device(device.index or 0)
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = job.precision != "fp32"
        torch.backends.cudnn.benchmark = True
    built = variants(job.case, setup)
    if "graph" in job.mode:
        built = [Captured(step) for step in built]
    return [partial(synchronized, step) for step in built] if device.type == "cuda" else built


def about(device: torch.device) -> About:
    if device.type != "cuda":
        where = "BLAS " + torch.__config__.show().partition("BLAS_INFO=")[2].partition(",")[0]
    elif torch.cuda.is_available():
        where = f"CUDA {torch.version.cuda}, {torch.cuda.get_device_name(device)}"
    else:
        raise RuntimeError("this PyTorch sees no GPU")
    return About(f"PyTorch {torch.__version__}, {where}", torch.get_num_threads())


if __name__ == "__main__":
    # This sets only the calling thread, so it comes before the others start and inherit it.
    torch.set_flush_denormal(True)
    chosen = torch.device(sys.argv[1])
    serve(partial(about, chosen), partial(steps, chosen))
