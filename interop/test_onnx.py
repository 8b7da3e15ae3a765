import json

import numpy as np
import onnx
import onnxruntime
import pytest

from origo import Run, assert_agree

CATALOGUE = ["mlp", "rbm", "dbn", "lenet", "alexnet", "grouped-alexnet"]
TEXT = ["lstm", "gru", "elman", "deep-lstm"]
SEQUENCES = ["jordan", "series-lstm", "series-gru", "lines-lstm", "lines-gru", "seq2seq"]
TABLES = ["table-classes", "table-numbers", "table-rbm"]
NETWORKS = ["toml-convnet", "toml-table"]


def assert_runs_alike(run):
    path = run.export()
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    assert session.get_inputs()[0].shape[0] == session.get_outputs()[0].shape[0] == "batch"
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == run.schema.classes
    for batch in [1, 7]:
        inputs, ours = run.example(batch)
        (theirs,) = session.run(["output"], {"input": inputs})
        assert list(theirs.shape) == [batch, *session.get_outputs()[0].shape[1:]]
        assert_agree(theirs, ours)


@pytest.mark.parametrize("case", CATALOGUE + TEXT + SEQUENCES + TABLES + NETWORKS)
def test_onnxruntime_runs_our_models(trained, case):
    assert_runs_alike(trained(case))


def test_onnxruntime_runs_the_op_table(programs, subtests, tmp_path):
    rows = [json.loads(line) for line in programs.run("optable", tmp_path).splitlines()]
    assert rows
    for row in rows:
        with subtests.test(row["name"]):
            onnx.checker.check_model(row["path"], full_check=True)
            session = onnxruntime.InferenceSession(row["path"])
            (theirs,) = session.run(["output"], {"input": np.zeros((1, 1), np.float32)})
            assert_agree(theirs, np.array(row["prediction"]))


def test_onnxruntime_runs_ops_on_a_batch(programs, subtests, tmp_path):
    programs.run("everyop", tmp_path)
    folders = sorted(tmp_path.iterdir())
    assert folders
    for folder in folders:
        with subtests.test(folder.name):
            assert_runs_alike(Run(programs, folder))


@pytest.mark.parametrize("name", ["model.safetensors", ".", "missing/model.onnx"])
def test_a_wrong_destination_is_bad_usage(programs, trained, name):
    run = trained("lenet")
    before = run.model.read_bytes()
    with pytest.raises(RuntimeError, match="status 2"):
        programs.run("origo", "export", run.folder, "--onnx", run.folder / name)
    assert run.model.read_bytes() == before
