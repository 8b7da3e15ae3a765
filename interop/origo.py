"""Runs origo's programs, and reads what they leave."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

ROOT = Path(__file__).parent.parent
TOLERANCE = 1e-4

Array = NDArray[np.generic]


@dataclass(frozen=True)
class Programs:
    """The Go programs, built from this checkout."""

    folder: Path

    def build(self) -> None:
        packages = ["./cmd/origo", "./interop/scores", "./interop/everyop", "./interop/optable", "./interop/gradients"]
        subprocess.run(["go", "build", "-o", self.folder, *packages], cwd=ROOT, check=True)

    def run(self, program: str, *args: str | Path, stdin: str = "") -> str:
        done = subprocess.run([self.folder / program, *args], input=stdin, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{program} ended with status {done.returncode}: {done.stderr}")
        return done.stdout

    def train(self, folder: Path, *args: str | Path) -> "Run":
        self.run("origo", "train", *args, "--out", folder, "--device", "cpu", "--threads", "1")
        return Run(self, folder)


@dataclass(frozen=True)
class Schema:
    kind: str
    shape: list[int]
    classes: list[str]
    symbols: list[str]


@dataclass(frozen=True)
class Run:
    """A run folder."""

    programs: Programs
    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.safetensors"

    @property
    def schema(self) -> Schema:
        with safe_open(self.model, "np") as file:
            schema = json.loads(file.metadata()["origo"])["schema"]
        return Schema(schema["kind"], schema["shape"], schema.get("classes", []), schema.get("symbols", []))

    def example(self, batch: int) -> tuple[Array, Array]:
        """Random inputs in the form that PyTorch and ONNX take, and origo's prediction for them, flat."""
        schema, random = self.schema, np.random.default_rng(batch)
        shape = [batch, *schema.shape]
        ours: Array
        theirs: Array
        if schema.kind == "images":
            ours = pixels = random.integers(256, size=shape)
            theirs = (pixels.transpose(0, 3, 1, 2) / 255).astype(np.float32)
        elif schema.kind == "text":
            ours = theirs = random.integers(len(schema.classes), size=shape)
        elif schema.kind in ["lines", "pairs"]:
            lengths = np.linspace(shape[1], 1, batch, dtype=int)[:, None]
            ours = theirs = np.where(
                np.arange(shape[1]) < lengths, random.integers(len(schema.symbols), size=shape), -1
            )
        else:
            ours = theirs = random.standard_normal(shape, np.float32)
        return theirs, self.predict({"inputs": ours})["prediction"]

    def predict(self, inputs: dict[str, Array]) -> dict[str, Array]:
        """Every output of origo's prediction, flat."""
        flat = {name: array.ravel().tolist() for name, array in inputs.items()}
        outputs = json.loads(self.programs.run("scores", self.folder, stdin=json.dumps(flat)))
        return {name: np.array(values) for name, values in outputs.items()}

    def export(self) -> Path:
        path = self.folder / "model.onnx"
        self.programs.run("origo", "export", self.folder, "--onnx", path)
        return path


def assert_agree(theirs: Array, ours: Array) -> None:
    """Each number must be within the tolerance, which for one over 1 is relative."""
    got = theirs.astype(np.float64)
    want = ours.astype(np.float64).reshape(got.shape)
    difference = np.max(np.abs(got - want) / np.maximum(1, np.abs(want)))
    print(f"largest difference: {difference:.1e}")
    assert difference <= TOLERANCE
    assert len(want) == 1 or np.ptp(want, axis=0).max() > 10 * TOLERANCE, "the prediction hardly depends on the input"
