"""Both ends of the pipe to a peer's process.

Each peer needs an environment of its own, and a failed capture or kernel spoils the process that it happens in.
"""

import contextlib
import os
import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sizes import Sizes

Step = Callable[[], None]

WARM_STEPS, MIN_STEPS = 2, 5
# A slow peer gets fewer steps than those: no more start after this many seconds.
WARM_PATIENCE, PATIENCE = 1.0, 3.0


@dataclass(frozen=True)
class Job:
    case: str
    sizes: Sizes
    precision: str
    mode: str


@dataclass(frozen=True)
class Turn:
    """Asks for the time of one of the ways in which a peer has written a job."""

    job: Job
    variant: int
    seconds: float


@dataclass(frozen=True)
class About:
    description: str
    threads: int


class PeerError(Exception):
    pass


class Worker:
    """Starts a peer's process when it is needed, and again after a failure."""

    def __init__(self, command: Sequence[str]) -> None:
        self.command = command
        self.process: subprocess.Popen[bytes] | None = None

    def about(self) -> About:
        reply = self.ask(None)
        assert isinstance(reply, About)
        return reply

    def variants(self, job: Job) -> int:
        reply = self.ask(job)
        assert isinstance(reply, int)
        return reply

    def time(self, turn: Turn) -> float:
        reply = self.ask(turn)
        assert isinstance(reply, float)
        return reply

    def ask(self, request: Job | Turn | None) -> object:
        self.process = self.process or subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            reply = pickle.load(self.process.stdout)
        except (BrokenPipeError, EOFError):
            reply = PeerError(f"its process ended with status {self.process.wait()}")
        if isinstance(reply, PeerError):
            self.stop()
            raise reply
        return reply

    def stop(self) -> None:
        if self.process:
            self.process.communicate()
            self.process = None


def time_steps(step: Step, count: int, seconds: float, patience: float) -> list[float]:
    times: list[float] = []
    start = now = time.perf_counter()
    while now - start < seconds or (len(times) < count and now - start < patience):
        step()
        before, now = now, time.perf_counter()
        times.append(now - before)
    return times


def median_ms(step: Step, seconds: float) -> float:
    time_steps(step, WARM_STEPS, 0, WARM_PATIENCE)
    return 1000 * statistics.median(time_steps(step, MIN_STEPS, seconds, PATIENCE))


def wait_until_idle() -> None:
    """Thread pools spin for a while after their work, which would slow whoever is timed next."""
    pause = 0.05
    for _ in range(100):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 20:
            return
    raise RuntimeError("its idle threads keep spinning; is OMP_WAIT_POLICY set?")


def serve(about: Callable[[], About], steps: Callable[[Job], Sequence[Step]]) -> None:
    """Answers a Worker until that closes the pipe. A step must return only when its work is done."""

    def answer(request: Job | Turn | None) -> About | int | float:
        if request is None:
            return about()
        if isinstance(request, Job):
            return len(steps(request))
        ms = median_ms(steps(request.job)[request.variant], request.seconds)
        if not request.job.sizes.on_gpu:
            wait_until_idle()
        return ms

    # Whatever a library prints must stay out of the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            request = pickle.load(sys.stdin.buffer)
            try:
                pickle.dump(answer(request), replies)
            except Exception as error:
                pickle.dump(PeerError(f"{type(error).__name__}: {error}"), replies)
            replies.flush()
