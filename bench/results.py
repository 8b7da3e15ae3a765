"""Train every model with its default recipe, and print the table of docs/models.md.

    python bench/results.py --origo ./origo DATA [WORD ...]

DATA is the folder that the page describes. With words, only the rows whose
command or data has all of them are run.
"""

import argparse
import csv
import gzip
import itertools
import json
import random
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Data(NamedTuple):
    name: str
    path: str
    figure: str  # formats the metrics
    whole: bool = False  # all of it is trained on, and then measured
    judge: str = ""  # a classifier to train, which then reads the model's samples


ERROR = "{test_error:.2%} error"
MNIST = Data("MNIST", "mnist", ERROR)
MOVED = Data("MNIST, with test images moved 3 pixels", "moved-mnist", "{test_error:.1%} error")
FASHION = Data("Fashion-MNIST", "fashion-mnist", ERROR)
CIFAR = Data("CIFAR-10 subset", "cifar10-subset", "{test_error:.1%} error")
SHAKESPEARE = Data("tiny Shakespeare", "text/input.txt", "{test_loss:.3f} nats a character")
SUNSPOTS = Data("sunspots", "tables/monthly-sunspots.csv", "RMSE {test_rmse:.2f}")
CMUDICT = Data("CMUdict", "cmudict.tsv", "{test_error:.1%} wrong")
PENGUINS = Data("penguins", "tables/penguins.csv", "{test_error:.1%} error")
WINE = Data("red wine", "tables/winequality-red.csv", "RMSE {test_rmse:.3f}")
GROWN = "{test_error:.0%} error with {units:.0f} units"
SPIRALS = Data("two spirals", "tables/two-spirals.csv", GROWN, whole=True)
PARITY = Data("6-bit parity", "parity.csv", GROWN, whole=True)
AND, XOR = (Data(gate, f"{gate}.csv", "separated: {separated:.0f}", whole=True) for gate in ("AND", "XOR"))
ENCODER = Data("4-2-4 encoder", "encoder.csv", "pseudo-likelihood {pseudo_likelihood:.2f}", whole=True)
PATTERNS = Data("40 random patterns of 200 bits", "patterns.csv", "{recall_error:.1%} of bits wrong", whole=True)
SAMPLES_READ = "`lenet` finds each digit in at least {least_share:.2%} of samples, with confidence {confidence:.2f}"
SQUARED = "squared error {reconstruction_error:.2f}"

# At full width these would take hours on two cores.
SLIMMED = ["resnet18", "resnet34", "resnet50", "resnet152", "vgg11", "vgg16", "vgg19"]


def few_labels(phase: str, labels: int) -> str:
    return f"--set {phase}.items={labels} --set {phase}.steps=2000 --set validation=0"


ROWS = [
    ("mlp", MNIST),
    ("mlp", MOVED),
    ("mlp --target species", PENGUINS),
    ("mlp --target quality --target-as number", WINE),
    *((f"{model} --target y", gate) for model in ("perceptron", "adaline") for gate in (AND, XOR)),
    ("hebb --target species", PENGUINS._replace(figure="weights of length {norm:.0f}")),
    ("oja --target species", PENGUINS._replace(figure="weights of length {norm:.2f}, " + SQUARED)),
    ("som --target species", PENGUINS._replace(figure="topographic error {topographic_error:.3f}")),
    ("hopfield", PATTERNS),
    ("hopfield --set rule=hebb", PATTERNS),
    ("cascade --target class", SPIRALS),
    ("tiling --target y", PARITY),
    ("upstart --target y", PARITY),
    ("evolve --target quality --target-as number", WINE),
    ("neocognitron", MNIST),
    ("neocognitron", MOVED),
    ("rbm", MNIST._replace(figure="{log_likelihood:.1f} ± {log_z_margin:.1f} nats")),
    ("dbn", Data("embedded sample", "", ERROR)),
    ("dbn", MNIST),
    ("dbn-generative", MNIST),
    ("helmholtz", MNIST._replace(figure="at least {bound:.1f} nats")),
    ("dbm", MNIST),
    ("boltzmann --set hidden=2 --set split=4", ENCODER),
    ("autoencoder", MNIST._replace(figure=SQUARED)),
    ("rbm-cf", Data("MovieLens", "ratings/ratings.csv", "RMSE {test_rmse:.3f}")),
    ("vae", MNIST._replace(figure="at least {bound:.1f} nats")),
    ("gan", MNIST._replace(figure=SAMPLES_READ, judge="lenet")),
    ("pixelcnn", MNIST._replace(figure="{log_likelihood:.1f} nats")),
    ("lenet", MNIST),
    ("lenet --set classic=true", MNIST),
    ("convnet", MNIST),
    ("convnet --set train.epochs=1", MNIST),
    ("convnet --set train.epochs=1 --set pretrain=true", MNIST),
    ("convnet", FASHION),
    ("alexnet", CIFAR),
    ("resnet20", CIFAR),
    *((f"{model} --set width=8 --epochs 10", CIFAR) for model in SLIMMED),
    ("lstm", SHAKESPEARE),
    *((f"{cell} --epochs 1", SHAKESPEARE) for cell in ("gru", "elman", "jordan")),
    ("gpt", SHAKESPEARE),
    ("gpt --set context=64 --set dropout=0 --batch 12 --steps 2000", SHAKESPEARE),
    *((cell, SUNSPOTS) for cell in ("lstm", "gru", "elman", "jordan")),
    ("seq2seq", CMUDICT),
    ("seq2seq --set attention=hard --epochs 1", CMUDICT),
    ("seq2seq --set attention=none", CMUDICT),
    *(("dbn --set pretrain.epochs=5 " + few_labels("finetune", labels), MNIST) for labels in (100, 1000)),
    *(("mlp " + few_labels("train", labels), MNIST) for labels in (100, 1000)),
]


def truth_table(bits: int, answer: Callable[[int], int]) -> list[list[int]]:
    """Every pattern, and then the answer for the number of its bits that are on."""
    return [[*row, answer(sum(row))] for row in itertools.product((0, 1), repeat=bits)]


def random_bits(rows: int, columns: int) -> list[list[int]]:
    source = random.Random(1)
    return [[source.getrandbits(1) for _ in range(columns)] for _ in range(rows)]


TABLES = {
    "AND.csv": truth_table(2, lambda on: on // 2),
    "XOR.csv": truth_table(2, lambda on: on % 2),
    "parity.csv": truth_table(6, lambda on: on % 2),
    "encoder.csv": [[int(i == j) for j in range(4)] * 2 for i in range(4)],
    "patterns.csv": random_bits(40, 200),
}


def move_test_images(mnist: Path, made: Path) -> None:
    """Copies MNIST, with each test image 3 pixels to the right."""
    made.mkdir()
    for path in mnist.glob("*ubyte.gz"):
        content = gzip.decompress(path.read_bytes())
        if path.name.startswith("t10k-images"):
            content = content[:16] + b"".join(bytes(3) + content[at : at + 25] for at in range(16, len(content), 28))
        (made / path.stem).write_bytes(content)


def pronunciations(cmudict: Path) -> str:
    """The dictionary as pairs, with no comments, numbers of variants or marks of stress."""
    with gzip.open(cmudict, "rt", encoding="utf-8") as lines:
        entries = [line.partition("#")[0].strip().split(" ", 1) for line in lines]
    return "".join(f"{re.sub(r'[(][0-9][)]', '', word)}\t{re.sub('[0-9]', '', sounds)}\n" for word, sounds in entries)


def located(data: Data, folder: Path, scratch: Path) -> Path:
    """Where the data lies, once it is in a form that origo reads."""
    made = scratch / data.path
    if data == CIFAR:
        with tarfile.open(folder / "cifar10/cifar10-subset.tar.gz") as archive:
            archive.extractall(made, filter="data")
    elif data == CMUDICT:
        made.write_text(pronunciations(folder / "seq/cmudict.dict.gz"), encoding="utf-8")
    elif data == MOVED:
        move_test_images(folder / "mnist", made)
    elif rows := TABLES.get(data.path):
        names = [*(f"x{i}" for i in range(1, len(rows[0]))), "y"]
        with made.open("w", encoding="utf-8", newline="") as table:
            writer = csv.writer(table)
            writer.writerow(names)
            writer.writerows(rows)
    else:
        return folder / data.path
    return made


def output_of(*args: str) -> bytes:
    return subprocess.run(args, stdout=subprocess.PIPE, check=True).stdout


def measured(origo: str, command: str, data: Data, folder: Path, threads: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        source = ["--data", str(located(data, folder, Path(scratch)))] if data.path else []
        if data.whole:
            source += ["--test", source[1], "--set", "validation=0"]
        train = [origo, "train", *source, "--threads", str(threads), "--json", "--out"]
        result = json.loads(output_of(*train, f"{scratch}/run", *command.split()))
        if data.judge:
            output_of(*train, f"{scratch}/judge", data.judge)
            score = ["go", "run", "-C", str(Path(__file__).parent), "./ganscore", f"{scratch}/run", f"{scratch}/judge"]
            result["metrics"] |= json.loads(output_of(*score))
    return f"{data.figure.format(**result['metrics'])} | {result['seconds']:.0f} s | {result['device']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="DATA", type=Path)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--origo", default="origo", help="the origo binary")
    parser.add_argument("--threads", type=int, default=0, help="by default one a core")
    args = parser.parse_args()
    rows = [(command, data) for command, data in ROWS if {*args.words} <= {*command.split(), *data.name.split()}]
    if not rows:
        parser.error(f"no row has {' and '.join(args.words)}")

    print("| `origo train` | Data | On the test part | Time | Device |\n|---|---|---|---|---|")
    for command, data in rows:
        result = measured(args.origo, command, data, args.folder, args.threads)
        print(f"| `{command}` | {data.name} | {result} |", flush=True)


if __name__ == "__main__":
    main()
