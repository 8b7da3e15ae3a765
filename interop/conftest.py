import functools

import numpy as np
import pytest
from PIL import Image

from origo import ROOT, Programs


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    built = Programs(tmp_path_factory.mktemp("bin"))
    built.build()
    return built


@pytest.fixture(scope="session")
def recipes(tmp_path_factory):
    """The arguments of origo train for each case. Those with no data use the embedded sample."""
    folder, random = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for channel, colour in enumerate(["red", "green", "blue"]):
        (folder / "photos" / colour).mkdir(parents=True)
        for i in range(10):
            pixels = random.integers(150, size=(32, 36, 3), dtype=np.uint8)
            pixels[..., channel] += 100
            Image.fromarray(pixels).save(folder / "photos" / colour / f"{i}.png")
    rows = [f"{x},{y},{'left' if x < 0 else 'right'},{500 + 100 * x * y}" for x, y in random.normal(size=(200, 2))]
    (folder / "table.csv").write_text("\n".join(["x,y,side,height", *rows]))
    levels = 100 + 30 * np.sin(np.arange(200) / 2) + random.normal(size=200)
    (folder / "series.csv").write_text("year,level\n" + "".join(f"{1800 + i},{y}\n" for i, y in enumerate(levels)))
    words = [random.choice(list("abcdef"), size=random.integers(2, 7)) for _ in range(300)]
    (folder / "lines.tsv").write_text("".join(f"{'yes' if 'a' in w else 'no'}\t{' '.join(w)}\n" for w in words))
    (folder / "pairs.tsv").write_text("".join(f"{''.join(w)}\t{' '.join(w).upper()}\n" for w in words))

    text = ["--data", ROOT / "LICENSE", "--set", "window=20", "--batch", "8"]
    series = ["--data", folder / "series.csv", "--target", "level", "--set", "window=12", "--set", "horizon=3"]
    lines = ["--data", folder / "lines.tsv", "--as", "lines"]
    small, both_ways = ["--set", "hidden=24", "--set", "layers=2"], ["--set", "bidirectional=true"]
    photos, table = ["--data", folder / "photos"], ["--data", folder / "table.csv", "--target"]
    alexnet, networks = ["alexnet", *photos, "--batch", "4", "--lr", "0.0002"], ROOT / "examples" / "networks"
    return {
        "lenet": ["lenet"],
        "lstm": ["lstm", *text],
        "gru": ["gru", *text],
        "elman": ["elman", *text, *small],
        "gpt": ["gpt", *text, "--set", "width=24", "--set", "layers=2"],
        "jordan": ["jordan", *series],
        "deep-lstm": ["lstm", *text, *small, "--set", "layer-norm=true", "--set", "deep-output=1"],
        "series-lstm": ["lstm", *series, *small],
        "series-gru": ["gru", *series, *small, *both_ways],
        "lines-lstm": ["lstm", *lines, *small, *both_ways],
        "lines-gru": ["gru", *lines, *small, *both_ways],
        "seq2seq": ["seq2seq", "--data", folder / "pairs.tsv", *small, "--set", "beam=2", "--lr", "0.03"],
        "mlp": ["mlp", *photos],
        "rbm": ["rbm", *photos, "--set", "hidden=20", "--set", "temperatures=9", "--lr", "0.001"],
        "dbn": ["dbn", "--set", "hidden=200,100", "--optimizer", "adam"],
        "alexnet": alexnet,
        "grouped-alexnet": [*alexnet, "--set", "grouped=true"],
        "resnet20": ["resnet20", *photos, "--set", "normalize=false", "--batch", "4", "--lr", "0.01"],
        "table-classes": ["mlp", *table, "side"],
        "table-numbers": ["mlp", *table, "height"],
        "table-rbm": ["rbm", *table, "side", "--set", "hidden=20", "--set", "temperatures=9"],
        "toml-convnet": [networks / "convnet.toml", *photos],
        "toml-table": [networks / "table.toml", *table, "height"],
    }


@pytest.fixture(scope="session")
def trained(programs, recipes, tmp_path_factory):
    """Trains a case once, for long enough that no bias is still zero."""
    return functools.cache(lambda case: programs.train(tmp_path_factory.mktemp(case), *recipes[case], "--steps", "20"))
