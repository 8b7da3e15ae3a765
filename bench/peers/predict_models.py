"""Writes the models and inputs that predict.py times, as NAME.onnx and NAME.npz in a folder."""

import shutil
import sys
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
import torchvision
import transformers

Arrays = dict[str, npt.NDArray[np.generic]]


class Encoder(torch.nn.Module):
    """A BERT of the size of all-MiniLM-L6."""

    def __init__(self) -> None:
        super().__init__()
        config = transformers.BertConfig(
            hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
        )
        self.bert = transformers.BertModel(config)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.bert(input_ids=ids, attention_mask=mask).last_hidden_state
        return states


def export(module: torch.nn.Module, inputs: Arrays, path: Path) -> None:
    arguments = tuple(torch.from_numpy(array) for array in inputs.values())
    with torch.no_grad():
        # The exporter merges equal tensors, and leaves out a bias of zeros, which no trained model has.
        for parameter in module.parameters():
            if parameter.min() == parameter.max():
                parameter.add_(0.1 * torch.randn_like(parameter))
        torch.onnx.export(module.eval(), arguments, path, input_names=list(inputs), opset_version=17, dynamo=False)
    np.savez(path.with_suffix(".npz"), allow_pickle=False, **inputs)


def write(pretrained: Path, folder: Path) -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)

    def image(height: int, width: int) -> Arrays:
        return {"input": random.standard_normal((1, 3, height, width), dtype=np.float32)}

    real: list[tuple[str, str, Arrays]] = [
        # YuNet takes pixels from 0 to 255.
        (
            "yunet",
            "yunet/yunet_n_320_320.onnx",
            {"input": random.integers(256, size=(1, 3, 320, 320)).astype(np.float32)},
        ),
        ("ultraface", "ultraface/version-RFB-320.onnx", image(240, 320)),
        ("magika", "magika/model.onnx", {"bytes": random.integers(257, size=(1, 2048), dtype=np.int32)}),
    ]
    for name, source, inputs in real:
        shutil.copyfile(pretrained / source, folder / f"{name}.onnx")
        np.savez(folder / f"{name}.npz", allow_pickle=False, **inputs)
    for name in ["resnet18", "resnet50", "mobilenet_v3_small"]:
        export(torchvision.models.get_model(name), image(224, 224), folder / f"{name}.onnx")
    export(
        Encoder(),
        {"ids": random.integers(30000, size=(1, 128)), "mask": np.ones((1, 128), np.int64)},
        folder / "bert.onnx",
    )


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]))
