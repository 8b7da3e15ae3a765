"""Time onnxruntime and origo on the same ONNX files at batch 1, in one run on one machine.

    interop/env python bench/peers/predict.py --origo ./origo --pretrained FOLDER [MODEL ...]

The two take turns for a few rounds, so that a busy spell hits both alike, and each keeps
the median of its rounds. Both are timed from arrays in the caller's memory to arrays there.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

MODELS = ["resnet18", "resnet50", "mobilenet_v3_small", "yunet", "ultraface", "magika", "bert"]
TOLERANCE = 1e-4


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}: status {done.returncode}\n{done.stderr}")
    return done.stdout


def open_session(model: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def check_agreement(origo: str, model: Path) -> None:
    inputs = model.with_suffix(".npz")
    outputs = model.with_suffix(".out.npz")
    run(origo, "predict", model, inputs, "--raw", outputs, "--device=cpu")
    session = open_session(model, 1)
    got = np.load(outputs)
    for output, want in zip(session.get_outputs(), session.run(None, dict(np.load(inputs))), strict=True):
        error = np.linalg.norm(got[output.name] - want) / np.linalg.norm(want)
        if not error <= TOLERANCE:
            sys.exit(f"{model.stem}: {output.name} differs from onnxruntime's by {error:.1e} of its norm")


def onnxruntime_ms(model: Path, threads: int, seconds: float) -> float:
    """The session ends with the turn, so its threads do not spin during origo's."""
    session = open_session(model, threads)
    inputs = dict(np.load(model.with_suffix(".npz")))
    for _ in range(2):
        session.run(None, inputs)
    times: list[float] = []
    while len(times) < 5 or sum(times) < seconds:
        start = time.perf_counter()
        session.run(None, inputs)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def origo_ms(origo: str, model: Path, threads: int, seconds: float) -> float:
    flags = ["--json", "--device=cpu", f"--threads={threads}", f"--time={seconds}s"]
    result = run(origo, "bench", "--predict", model, "--inputs", model.with_suffix(".npz"), *flags)
    return float(json.loads(result)["ms_per_step"])


def compare(origo: str, models: list[Path], threads: int, rounds: int, seconds: float) -> None:
    print(f"\n{f'threads: {threads}':20}{'onnxruntime ms':>16}{'origo ms':>10}{'ratio':>8}")
    ratios = []
    for model in models:
        peer_times, own_times = [], []
        for _ in range(rounds):
            peer_times.append(onnxruntime_ms(model, threads, seconds))
            own_times.append(origo_ms(origo, model, threads, seconds))
        peer, own = statistics.median(peer_times), statistics.median(own_times)
        ratios.append(peer / own)
        print(f"{model.stem:20}{peer:16.2f}{own:10.2f}{ratios[-1]:8.2f}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"of {', '.join(MODELS)}; by default all")
    parser.add_argument("--origo", default="origo", help="the command to time")
    parser.add_argument("--pretrained", type=Path, required=True, help="holds the folders yunet, ultraface and magika")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3, help="how often the two take turns")
    parser.add_argument("--seconds", type=float, default=0.5, help="how long each turn is")
    args = parser.parse_args()
    unknown = sorted(set(args.models) - set(MODELS))
    if unknown:
        parser.error(f"unknown models {unknown}: use some of {', '.join(MODELS)}")

    with tempfile.TemporaryDirectory() as folder:
        # PyTorch and its threads stay out of the process that is timed.
        run(sys.executable, Path(__file__).with_name("predict_models.py"), args.pretrained, folder)
        models = [Path(folder, f"{name}.onnx") for name in args.models or MODELS]
        for model in models:
            check_agreement(args.origo, model)
        print(f"onnxruntime {onnxruntime.__version__}; all outputs agree within {TOLERANCE:.0e} of their norms")
        for threads in args.threads:
            compare(args.origo, models, threads, args.rounds, args.seconds)


if __name__ == "__main__":
    main()
