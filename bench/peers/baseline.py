"""Time PyTorch and origo on the same workloads, in one run on one machine.

    python bench/peers/baseline.py --origo ./origo [--device cuda] [--batch N] [--odd] [CASE ...]

The two take turns for a few rounds, so that a busy spell hits both alike, and
each keeps the median of its rounds. PyTorch is given the best of its modes and
memory layouts. A mode that fails is reported and left out.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial

import torch

from torch_cases import CASES, Setup
from torch_modes import MODES, Worker

# The speed-ups that origo aims for: on the CPU, and on an H100 in bf16.
TARGETS = {
    "gemm": (0.95, 0.75),
    "rbm-cd1": (1.4, 3),
    "rbm-cd25": (1.8, 3),
    "mlp": (1.6, 2),
    "lenet": (2.5, 2),
    "alexnet": (2, 1.2),
    "resnet20": (1.3, 1.2),
    "lstm": (1.15, 1),
    "gpt": (1.4, 1),
}


def origo_ms(origo: str, case: str, setup: Setup, seconds: float) -> float:
    command = [origo, "bench", case, "--json", f"--time={seconds}s", f"--threads={torch.get_num_threads()}"]
    command += [f"--device={setup.device}", f"--precision={setup.precision}"]
    command += [f"--batch={setup.batch or 0}", f"--odd={setup.odd}"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"status {done.returncode}: {done.stderr}")
    return float(json.loads(done.stdout)["ms_per_step"])


def take_turns(label: str, entrants: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The median time of each entrant that never failed."""
    times: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(rounds):
        for name in list(times):
            try:
                times[name].append(entrants[name]())
            except Exception as error:
                print(f"{label}: {name} failed: {str(error).strip()[:500]}", file=sys.stderr)
                del times[name]
    return {name: statistics.median(each) for name, each in times.items()}


def target(case: str, setup: Setup) -> str:
    if case not in TARGETS or setup.batch or setup.odd or (setup.device.type == "cuda" and setup.precision != "bf16"):
        return "-"
    return f"{TARGETS[case][setup.device.type == 'cuda']:.2f}x"


def print_row(case: str, precision: str, *cells: str) -> None:
    print(f"{case:<10}{precision:<10}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def compare(case: str, setup: Setup, worker: Worker, args: argparse.Namespace) -> bool:
    """Prints a row, and says whether it has a speed-up."""
    entrants: dict[str, Callable[[], float]] = {
        mode: partial(worker.time, case, setup, mode, args.seconds) for mode in args.modes
    }
    entrants["origo"] = partial(origo_ms, args.origo, case, setup, args.seconds)
    times = take_turns(f"{case} in {setup.precision}", entrants, args.rounds)
    cells = [f"{times[name]:.3f}" if name in times else "failed" for name in entrants]
    ours, theirs = times.pop("origo", None), min(times.values(), default=None)
    print_row(case, setup.precision, *cells, f"{theirs / ours:.2f}x" if theirs and ours else "-", target(case, setup))
    return bool(theirs and ours)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all but attention"
    )
    parser.add_argument("--origo", default="origo", help="the origo binary")
    parser.add_argument("--device", default="cpu", type=torch.device)
    parser.add_argument(
        "--precision", action="append", choices=["fp32", "tf32", "bf16"], help="by default fp32; on a GPU, the others"
    )
    parser.add_argument(
        "--mode", action="append", dest="modes", choices=MODES, help="PyTorch's; by default eager; on a GPU, all"
    )
    parser.add_argument("--batch", type=int, help="batch size, or the rows of gemm; by default each case's own")
    parser.add_argument("--odd", action="store_true", help="use odd widths, image sides and class counts")
    parser.add_argument("--rounds", default=3, type=int)
    parser.add_argument("--seconds", default=1.0, type=float, help="how long to time each mode in a round")
    args = parser.parse_args()
    on_gpu = args.device.type == "cuda"
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"unknown case {min(unknown)}")
    if args.rounds < 1 or (args.batch is not None and args.batch < 1):
        parser.error("--rounds and --batch must be at least 1")
    if on_gpu and not torch.cuda.is_available():
        parser.error("this PyTorch sees no GPU")
    args.precision = args.precision or (["bf16", "tf32"] if on_gpu else ["fp32"])
    args.modes = [mode for mode in MODES if mode in (args.modes or (MODES if on_gpu else ["eager"]))]
    return args


def main() -> int:
    args = parse_arguments()
    if args.device.type == "cuda":
        where, goal = f"CUDA {torch.version.cuda}, {torch.cuda.get_device_name(args.device)}", "H100 target"
    else:
        blas = torch.__config__.show().partition("BLAS_INFO=")[2].partition(",")[0]
        where, goal = f"BLAS {blas}, {torch.get_num_threads()} threads", "target"
    print(f"PyTorch {torch.__version__}, {where}. Times are in ms; a speed-up is over PyTorch's best mode.")
    print_row("case", "precision", *args.modes, "origo", "speed-up", goal)
    worker = Worker()
    compared = [
        compare(case, Setup(args.device, precision, args.batch, args.odd), worker, args)
        for precision in args.precision
        for case in args.cases or TARGETS
    ]
    worker.stop()
    return 0 if all(compared) else 1


if __name__ == "__main__":
    sys.exit(main())
