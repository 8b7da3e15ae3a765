from argparse import Namespace
from functools import partial
from itertools import cycle

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from origo import assert_agree
from twins import CharacterModel, LeNet, ResNet20

TWINS = [("lenet", LeNet), ("lstm", CharacterModel)]


def assert_predicts_alike(module, run):
    inputs, ours = run.example(7)
    with torch.no_grad():
        theirs = module.eval()(torch.from_numpy(inputs)).numpy()
    assert_agree(theirs, ours)


@pytest.mark.parametrize(("case", "twin"), [*TWINS, ("resnet20", ResNet20)])
def test_pytorch_loads_ours(trained, case, twin):
    run = trained(case)
    module = twin(len(run.schema.classes))
    module.load_state_dict(load_file(run.model), strict=True)
    assert_predicts_alike(module, run)


@pytest.mark.parametrize(("case", "twin"), TWINS)
def test_we_load_pytorchs(programs, recipes, trained, tmp_path, case, twin):
    torch.manual_seed(0)
    module = twin(len(trained(case).schema.classes))
    # Fresh weights give scores so near zero that anything would agree with them.
    module.load_state_dict({name: 3 * weights for name, weights in module.state_dict().items()})
    save_file(module.state_dict(), tmp_path / "theirs.safetensors")
    flags = ["--init", tmp_path / "theirs.safetensors", "--freeze", "--steps", "1"]
    assert_predicts_alike(module, programs.train(tmp_path / "run", *recipes[case], *flags))


class Payload:
    """Unpickling it in Python would make a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def views_of_one_storage(state, _):
    """Each is transposed in memory, at an offset."""
    flipped = [tensor.permute(*reversed(range(tensor.ndim))) for tensor in state.values()]
    parts = torch.cat([tensor.flatten() for tensor in flipped]).split([tensor.numel() for tensor in flipped])
    return {
        name: part.view(tensor.shape).permute(*reversed(range(tensor.ndim)))
        for name, part, tensor in zip(state, parts, flipped, strict=True)
    }


def checkpoint(state, folder):
    wrapped = {f"_orig_mod.module.{name}": torch.nn.Parameter(tensor) for name, tensor in state.items()}
    extras = {"args": Namespace(lr=0.1), "history": np.zeros(999), "seen": {1, 2}, "code": Payload(folder / "ran")}
    return extras | {"loss": torch.tensor(0.5), "optimizer": {"state": {0: state}}, "model": wrapped}


def mixed_types(state, _):
    types = cycle([torch.float16, torch.bfloat16, torch.float64])
    return {name: tensor.to(next(types)) for name, tensor in state.items()} | {"nothing": torch.zeros(0, 3)}


def save_legacy(state, path):
    torch.save(state, path, _use_new_zipfile_serialization=False)


@pytest.mark.parametrize(
    ("arrange", "save"),
    [
        (views_of_one_storage, torch.save),
        (checkpoint, torch.save),
        (checkpoint, save_legacy),
        (checkpoint, partial(torch.save, pickle_protocol=5)),
        (mixed_types, torch.save),
        (mixed_types, save_legacy),
        (mixed_types, save_file),
    ],
)
def test_a_state_dict_is_read_however_it_was_saved(programs, recipes, tmp_path, arrange, save):
    """The numbers are eighths, which every type holds exactly."""
    module = torch.nn.ModuleDict({"conv1": torch.nn.Conv2d(3, 4, 3), "fc1": torch.nn.Linear(4 * 2 * 2, 3)})
    state = {name: torch.randint(-99, 99, tensor.shape) / 8 for name, tensor in module.state_dict().items()}
    save(arrange(state, tmp_path), tmp_path / "theirs.pt")
    layers = 'layer = [{type = "conv", filters = 4, size = 3}]'
    (tmp_path / "net.toml").write_text(layers)
    flags = ["--set", "image-size=4", "--init", tmp_path / "theirs.pt", "--freeze", "--steps", "1"]
    ours = load_file(programs.train(tmp_path / "run", tmp_path / "net.toml", *recipes["mlp"][1:], *flags).model)
    assert all(torch.equal(ours[name], state[name]) for name in state)
    assert not (tmp_path / "ran").exists()


def test_a_whole_module_is_refused(programs, tmp_path):
    torch.save(LeNet(classes=10), tmp_path / "whole.pth")
    with pytest.raises(RuntimeError, match=r"(?s)status 2.*save model\.state_dict\(\)"):
        programs.train(tmp_path / "run", "lenet", "--init", tmp_path / "whole.pth")


def test_frozen_batch_norm_keeps_pytorchs_running_statistics(programs, recipes, tmp_path):
    torch.manual_seed(0)
    module = ResNet20(classes=100)
    module(torch.rand(4, 3, 32, 32))
    theirs = module.state_dict()
    assert theirs["bn1.num_batches_tracked"] == 1 and theirs["bn1.running_mean"].any()
    save_file(theirs, tmp_path / "theirs.safetensors")
    flags = ["--init", tmp_path / "theirs.safetensors", "--freeze", "--replace-head", "--steps", "3"]
    ours = load_file(programs.train(tmp_path / "run", *recipes["resnet20"], *flags).model)
    assert {name for name in ours if not torch.equal(ours[name], theirs[name])} == {"fc.weight", "fc.bias"}


def test_a_head_for_other_classes_is_refused_or_replaced(programs, tmp_path):
    theirs = LeNet(classes=100).state_dict()
    save_file(theirs, tmp_path / "theirs.safetensors")
    args = ["lenet", "--init", tmp_path / "theirs.safetensors", "--freeze", "--steps", "5"]
    with pytest.raises(RuntimeError, match=r"(?s)status 2.*fc3\.bias is .*100.*fc3\.weight is .*100 84"):
        programs.train(tmp_path / "refused", *args)

    ours = load_file(programs.train(tmp_path / "run", *args, "--replace-head").model)
    assert {name for name in theirs if not torch.equal(ours[name], theirs[name])} == {"fc3.weight", "fc3.bias"}
    assert ours["fc3.bias"].shape == (10,) and ours["fc3.bias"].any()
