"""Time origo and its peers on the same workloads, in one run on one machine.

    python3 bench/peers/baseline.py --origo ./origo [--peer NAME] [--device cuda] [--batch N] [--odd] [CASE ...]

On the CPU the peers are PyTorch on OpenBLAS, PyTorch on MKL and JAX, which scripts/pytorch-env installs.
The peer "torch" is the PyTorch of the Python that runs this script, and the only one on a GPU.

All take turns for a few rounds, so that a busy spell hits them alike, and each keeps the median of its
rounds. A peer is given the best of its modes and memory layouts. One that fails is reported and left out.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sizes import Sizes
from worker import Job, PeerError, Turn, Worker

HERE = Path(__file__).resolve().parent
CPU_PEERS = ["openblas", "mkl", "jax"]
TORCH_MODES = ["eager", "graph", "compile", "compile+graph"]

# The speed-ups over the fastest peer that origo aims for: on the CPU, and on an H100 in bf16.
AIMS = {
    "gemm": (1.0, 0.75),
    "rbm-cd1": (1.5, 3),
    "rbm-cd25": (2, 3),
    "mlp": (1.4, 2),
    "lenet": (3, 2),
    "alexnet": (3.2, 1.2),
    "resnet20": (2.0, 1.2),
    "lstm": (1.5, 1),
    "gpt": (1.4, 1),
}
CASES = [*AIMS, "attention"]

# A peer this many times as slow as the fastest gets no more turns. A busy spell seldom doubles a time.
HOPELESS = 2


@dataclass(frozen=True)
class Column:
    """A peer in one of its modes."""

    name: str
    worker: Worker
    mode: str


@dataclass
class Entrant:
    """origo, or one of the ways in which a column's peer has written a case."""

    name: str
    time: Callable[[], float]
    times: list[float] = field(default_factory=list)


def start_peer(peer: str, device: str) -> Worker:
    python = [sys.executable]
    if peer != "torch":
        python = [str(HERE.parents[1] / "scripts/pytorch-env"), "--peer", peer, "python"]
    script = [str(HERE / "jax_peer.py")] if peer == "jax" else [str(HERE / "torch_peer.py"), device]
    return Worker(python + script)


def columns_of(peer: str, worker: Worker, modes: list[str]) -> list[Column]:
    if peer == "jax":
        return [Column(peer, worker, "jit")]
    if peer == "torch":
        return [Column(mode, worker, mode) for mode in modes]
    return [Column(peer if mode == "eager" else f"{peer}+{mode}", worker, mode) for mode in modes]


def origo_ms(command: list[str]) -> float:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise PeerError(f"status {done.returncode}: {done.stderr}")
    return float(json.loads(done.stdout)["ms_per_step"])


def report_failure(label: str, name: str, error: Exception) -> None:
    print(f"{label}: {name} failed: {str(error).strip()[:500]}", file=sys.stderr)


def take_turns(label: str, peers: list[Entrant], origo: Entrant, rounds: int) -> dict[str, float]:
    """For each name, the least median among its entrants that never failed."""
    running = [*peers, origo]
    for _ in range(rounds):
        for entrant in running:
            try:
                entrant.times.append(entrant.time())
            except (PeerError, OSError) as error:
                report_failure(label, entrant.name, error)
                entrant.times.clear()
        fastest = min((statistics.median(peer.times) for peer in peers if peer.times), default=0)
        running = [each for each in running if each.times and (each is origo or min(each.times) < HOPELESS * fastest)]
    medians = [(statistics.median(each.times), each.name) for each in [*peers, origo] if each.times]
    return {name: ms for ms, name in sorted(medians, reverse=True)}


def aim(case: str, precision: str, sizes: Sizes) -> str:
    if case not in AIMS or sizes.batch or sizes.odd or (sizes.on_gpu and precision != "bf16"):
        return "-"
    return f"{AIMS[case][sizes.on_gpu]:.2f}x"


def print_row(case: str, precision: str, *cells: str) -> None:
    print(f"{case:<10}{precision:<10}" + "".join(f" {cell:>13}" for cell in cells), flush=True)


def compare(case: str, precision: str, columns: list[Column], threads: int, args: argparse.Namespace) -> bool:
    """Prints a row, and says whether it has a speed-up that no missing peer flatters."""
    label = f"{case} in {precision}"
    sizes = Sizes(args.device != "cpu", args.batch, args.odd)
    peers: list[Entrant] = []
    for column in columns:
        job = Job(case, sizes, precision, column.mode)
        try:
            turns = [Turn(job, variant, args.seconds) for variant in range(column.worker.variants(job))]
            peers += [Entrant(column.name, partial(column.worker.time, turn)) for turn in turns]
        except PeerError as error:
            report_failure(label, column.name, error)
    command = [args.origo, "bench", case, "--json", f"--time={args.seconds}s", f"--threads={threads}"]
    command += [
        f"--device={args.device}",
        f"--precision={precision}",
        f"--batch={args.batch or 0}",
        f"--odd={args.odd}",
    ]
    times = take_turns(label, peers, Entrant("origo", partial(origo_ms, command)), args.rounds)

    names = [column.name for column in columns] + ["origo"]
    cells = [f"{times[name]:.3f}" if name in times else "failed" for name in names]
    ours = times.pop("origo", None)
    fastest = min(times, key=times.__getitem__, default=None)
    speed_up = f"{times[fastest] / ours:.2f}x" if fastest and ours else "-"
    print_row(case, precision, *cells, fastest or "-", speed_up, aim(case, precision, sizes))
    timed = {column.worker for column in columns if column.name in times}
    return ours is not None and timed == {column.worker for column in columns}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all but attention"
    )
    parser.add_argument("--origo", default="origo", help="the origo binary")
    parser.add_argument(
        "--peer",
        action="append",
        dest="peers",
        choices=[*CPU_PEERS, "torch"],
        help="by default the first three; on a GPU, torch",
    )
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument(
        "--precision", action="append", choices=["fp32", "tf32", "bf16"], help="by default fp32; on a GPU, the others"
    )
    parser.add_argument(
        "--mode", action="append", dest="modes", choices=TORCH_MODES, help="PyTorch's; by default eager; on a GPU, all"
    )
    parser.add_argument("--batch", type=int, help="batch size, or the rows of gemm; by default each case's own")
    parser.add_argument("--odd", action="store_true", help="use odd widths, image sides and class counts")
    parser.add_argument("--rounds", default=3, type=int)
    parser.add_argument("--seconds", default=1.0, type=float, help="how long to time each entrant in a round")
    args = parser.parse_args()
    on_gpu = args.device.partition(":")[0] == "cuda"
    if not on_gpu and args.device != "cpu":
        parser.error(f"unknown device {args.device}: use cpu, cuda or cuda:N")
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"unknown case {min(unknown)}")
    if args.rounds < 1 or (args.batch is not None and args.batch < 1):
        parser.error("--rounds and --batch must be at least 1")
    args.peers = args.peers or (["torch"] if on_gpu else CPU_PEERS)
    if on_gpu and set(args.peers) != {"torch"}:
        parser.error("on a GPU the only peer is torch")
    args.precision = args.precision or (["bf16", "tf32"] if on_gpu else ["fp32"])
    args.modes = [mode for mode in TORCH_MODES if mode in (args.modes or (TORCH_MODES if on_gpu else ["eager"]))]
    return args


def introduce(peer: str, worker: Worker) -> int:
    """Prints what a peer is, and returns its number of threads."""
    try:
        about = worker.about()
    except PeerError as error:
        sys.exit(f"{peer} did not start: {error}")
    print(f"{peer}: {about.description}, {about.threads} threads", flush=True)
    return about.threads


def main() -> int:
    args = parse_arguments()
    workers = {peer: start_peer(peer, args.device) for peer in args.peers}
    threads = min(introduce(peer, worker) for peer, worker in workers.items())
    columns = [column for peer, worker in workers.items() for column in columns_of(peer, worker, args.modes)]
    print(f"origo: {threads} threads. Times are in ms; a speed-up is over the fastest peer.")
    goal = "aim" if args.device == "cpu" else "H100 aim"
    print_row("case", "precision", *(column.name for column in columns), "origo", "fastest peer", "speed-up", goal)
    compared = [
        compare(case, precision, columns, threads, args) for precision in args.precision for case in args.cases or AIMS
    ]
    for worker in workers.values():
        worker.stop()
    return 0 if all(compared) else 1


if __name__ == "__main__":
    sys.exit(main())
