import subprocess

import pytest
from safetensors.torch import load_file

from origo import ROOT, TOLERANCE
from parity import GOLDEN_CASES, GOLDENS, Recorder, write
from parity_cases import CASES


def test_each_step_of_a_real_run_agrees(tmp_path):
    write(tmp_path, list(CASES), exact=True)
    command = ["go", "test", "-count=1", "-v", "./internal/testkit/parity", "-records", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert [name for name in CASES if f"--- PASS: TestEachStepAgreesWithPyTorch/{name} " not in done.stdout] == []


def test_there_is_a_golden_for_each_case_and_no_other():
    assert {path.stem for path in GOLDENS.iterdir()} == set(GOLDEN_CASES)


@pytest.mark.parametrize("name", GOLDEN_CASES)
def test_the_script_still_makes_the_golden(name):
    golden = load_file(GOLDENS / f"{name}.safetensors")
    fresh = Recorder(CASES[name], exact=False).record(starts=golden)
    assert fresh.keys() == golden.keys()
    for key, rows in golden.items():
        if not key.startswith("given/"):
            assert ((fresh[key] - rows).norm(dim=1) <= TOLERANCE * rows[:, 0]).all(), key
