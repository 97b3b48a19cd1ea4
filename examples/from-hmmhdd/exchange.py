"""Write curves for fdhmm, run it, and read the result, with the standard library alone."""

import csv
import math
import random
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_curves(
    path: Path, grid: Sequence[float], rows: Iterable[tuple[str, Sequence[float]]]
) -> None:
    """Write rows, each the name of its sequence and a curve in which NaN is missing."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["seq", *(f"x:{t}" for t in grid)])
        writer.writerows([seq, *curve] for seq, curve in rows)


def read_stream(path: Path) -> list[dict[str, str]]:
    """Read the rows that a command wrote."""
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def main() -> None:
    """Decode two sequences of noisy sine waves."""
    noise = random.Random(1)
    grid = [i / 20 for i in range(21)]
    truth = [state for state in (1, 2, 1, 1, 2, 2) for _ in range(10)]
    curves = [[math.sin(k * math.pi * t) + noise.gauss(0, 0.1) for t in grid] for k in truth]
    write_curves(Path("py-curves.tsv"), grid, zip("a" * 30 + "b" * 30, curves, strict=True))
    for command in (
        "hmm-bw -e inverse -k 2 -o py.model py-curves.tsv",
        "hmm-decode -m py.model -o py-states.tsv py-curves.tsv",
    ):
        subprocess.run(command.split(), check=True)
    states = [int(row["state"]) for row in read_stream(Path("py-states.tsv"))]
    wrong = sum(state != k for state, k in zip(states, truth, strict=True))
    print(f"wrong: {min(wrong, len(states) - wrong)} of {len(states)}")


if __name__ == "__main__":
    main()
