"""Compares origo with onnxruntime on ONNX files."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from origo import ROOT, TOLERANCE, Array, Programs

Arrays = Mapping[str, Array]


def reference(model: Path | bytes, inputs: Arrays) -> dict[str, Array]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, dict(inputs)), strict=True))


def predict(programs: Programs, model: Path, inputs: Arrays, folder: Path) -> dict[str, Array]:
    np.savez(folder / "in.npz", allow_pickle=False, **inputs)
    programs.run("origo", "predict", model, folder / "in.npz", "--raw", folder / "out.npz", "--device", "cpu")
    return dict(np.load(folder / "out.npz"))


def assert_predicts_alike(programs: Programs, model: Path, inputs: Arrays, folder: Path) -> dict[str, Array]:
    """Each output must agree within the tolerance of its norm. It returns onnxruntime's."""
    got = predict(programs, model, inputs, folder)
    want = reference(model, inputs)
    assert sorted(got) == sorted(want)
    errors = []
    for name, array in want.items():
        assert (got[name].dtype, got[name].shape) == (array.dtype, array.shape), name
        exact = array.astype(np.float64)
        difference = float(np.linalg.norm(got[name].astype(np.float64) - exact))
        errors.append(difference and difference / float(np.linalg.norm(exact)))
    print(f"{model.name}: {np.max(errors):.1e} of the norm")
    assert np.max(errors) <= TOLERANCE
    return want


def write_case(folder: Path, model: onnx.ModelProto, inputs: Arrays, outputs: Arrays) -> None:
    """Lays a case out as ONNX's node tests are."""
    (folder / "test_data_set_0").mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    for role, arrays in [("input", inputs), ("output", outputs)]:
        for i, (name, array) in enumerate(arrays.items()):
            onnx.save_tensor(onnx.numpy_helper.from_array(array, name), folder / "test_data_set_0" / f"{role}_{i}.pb")


def run_cases(folder: Path) -> tuple[list[str], list[str]]:
    """Runs a folder of cases in one process. It lists those that passed and those refused, and allows no other."""
    command = ["go", "test", "./onnx", "-count=1", "-v", "-run", "^TestCases$"]
    environment = os.environ | {"ORIGO_ONNX_CASES": str(folder)}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, re.sub(r".* (passed|refused): .*\n", "", done.stdout) + done.stderr
    return re.findall("device passed: (.*)", done.stdout), re.findall("device refused: (.*)", done.stdout)
