import json

import numpy as np
import onnx
import onnxruntime
import pytest

from origo import Run, assert_agree

CATALOGUE = ["mlp", "rbm", "dbn", "lenet", "alexnet", "grouped-alexnet"]
TEXT = ["lstm", "gru", "elman", "deep-lstm", "gpt"]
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


def operators(path):
    return {node.op_type for node in onnx.load(path).graph.node}


def test_a_transformer_has_the_standard_nodes(trained):
    found = operators(trained("gpt").export())
    assert {"Attention", "LayerNormalization", "Gelu"} <= found
    assert "Softmax" not in found


def test_onnxruntime_folds_batch_norms_into_convolutions(trained, tmp_path):
    path = trained("resnet20").export()
    assert onnx.load(path).opset_import[0].version == 17
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    onnxruntime.InferenceSession(path, options)
    assert "BatchNormalization" in operators(path)
    assert "BatchNormalization" not in operators(options.optimized_model_filepath)


def test_onnxruntime_runs_the_op_table(programs, subtests, tmp_path):
    rows = [json.loads(line) for line in programs.run("optable", tmp_path).splitlines()]
    assert rows
    for row in rows:
        with subtests.test(row["name"]):
            onnx.checker.check_model(row["path"], full_check=True)
            session = onnxruntime.InferenceSession(row["path"])
            (theirs,) = session.run(["output"], {"input": np.zeros((1, 1), np.float32)})
            assert_agree(theirs, np.array(row["prediction"]))


@pytest.fixture(scope="module")
def awkward_models(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("everyop")
    programs.run("everyop", folder)
    return {path.name: Run(programs, path) for path in sorted(folder.iterdir())}


def test_onnxruntime_runs_ops_on_a_batch(awkward_models, subtests):
    assert len(awkward_models) > 1
    for name, run in awkward_models.items():
        if name != "fields":
            with subtests.test(name):
                assert_runs_alike(run)


@pytest.mark.parametrize("batch", [1, 7])
def test_onnxruntime_runs_named_inputs_and_outputs(awkward_models, batch):
    run, random = awkward_models["fields"], np.random.default_rng(batch)
    inputs = {
        "photo": random.integers(256, size=(batch, 6, 5, 3)),
        "numbers": random.standard_normal((batch, 4), np.float32),
        "id": random.integers(2**30, 2**31 - 1, size=batch),
        "spare": np.zeros(batch, np.float32),
    }
    ours = run.predict(inputs)
    ours["numbers_2"] = ours.pop("numbers")

    path = run.export()
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    assert {port.name for port in session.get_outputs()} == ours.keys()
    results = session.run(None, inputs | {"photo": (inputs["photo"] / 255).astype(np.float32)})
    for port, theirs in zip(session.get_outputs(), results, strict=True):
        assert ["batch", *theirs.shape[1:]] == port.shape
        if port.name in ["class", "next id", "echo"]:
            assert theirs.dtype == np.int64
            assert theirs.tolist() == ours[port.name].tolist()
        else:
            assert_agree(theirs, ours[port.name])


@pytest.mark.parametrize("name", ["model.safetensors", ".", "missing/model.onnx"])
def test_a_wrong_destination_is_bad_usage(programs, trained, name):
    run = trained("lenet")
    before = run.model.read_bytes()
    with pytest.raises(RuntimeError, match="status 2"):
        programs.run("origo", "export", run.folder, "--onnx", run.folder / name)
    assert run.model.read_bytes() == before
