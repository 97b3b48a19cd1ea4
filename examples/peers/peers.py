"""Times fdhmm and its peers on the same data in one run. README.md describes the method."""

import ctypes
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars
from hmmlearn import _hmmc
from hmmlearn.hmm import GaussianHMM
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression
from threadpoolctl import threadpool_info, threadpool_limits

Array: TypeAlias = NDArray[np.float64]

SCALE = float(os.environ.get("SCALE", "1"))
SHAPES = Path(__file__).resolve().parents[2] / "tests/bench/shapes"
MAIN_SHAPES = ("small", "wide", "long", "states")
SHRINK = 0.25  # in these units densities are near 1, and hmmlearn's scaling does not underflow


def run(command: str) -> str:
    return subprocess.check_output(command.split(), text=True)


def time_command(command: str, budget: float = 2000) -> float:
    """The least time of the whole process, in ms."""
    time.sleep(0.3)  # OpenBLAS's threads spin for a while after their last product
    return float(run(f"measure {budget * min(SCALE, 1)} {command}").split()[0])


def time_call(work: Callable[[], object], budget: float = 1000) -> float:
    """The least time of at least two calls, in ms."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget * min(SCALE, 1):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return min(times)


def time_once(work: Callable[[], object]) -> float:
    """For a peer that takes many seconds."""
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def time_blas(work: Callable[[], object]) -> float:
    """Small products are faster on one thread, so the peer gets the better of one and all."""
    with threadpool_limits(1):
        alone = time_call(work)
    return min(alone, time_call(work))


def row(label: str, *cells: float | str) -> None:
    shown = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    print(f"{label:44}", *(f"{cell:>10}" for cell in shown), flush=True)


def model_lines(path: str, key: str) -> Array:
    lines = [line.split("\t") for line in Path(path).read_text().splitlines()]
    return np.array([line[1:] for line in lines if line[0] == key], dtype=np.float64)


@dataclass
class Problem:
    """Curves that are both in memory and in the binary stream `data`."""

    label: str
    curves: Array
    lengths: list[int]
    states: int

    @staticmethod
    def make(name: str, rows: int, points: int, states: int, length: int) -> "Problem":
        length = length or max(200, int(rows * SCALE))
        sequences = max(1, int(rows * SCALE) // length)
        rows = sequences * length
        run(f"curves -b -n {rows} -p {points} -k {states} --seq-length {length} -o data")
        run("fd-grid --npy -o data.npy data")
        run(f"hmm-init -q -e inverse -k {states} -o start.model data")
        label = f"{name}: {rows} x {points}, {states} states"
        return Problem(label, np.load("data.npy"), [length] * sequences, states)

    def our_iteration(self, model: str = "start.model") -> float:
        rows, points = self.curves.shape
        count = 20 + int(1e9 * SCALE / (rows * self.states * (points + self.states)))
        fit = f"hmm-bw -q -m {model} --tol 0 data --max-iter"
        return (time_command(f"{fit} {count + 1}") - time_command(f"{fit} 1", 1000)) / count

    def hmmlearn(self, covariance: str = "spherical", params: str = "stm") -> GaussianHMM:
        peer = GaussianHMM(
            self.states, covariance, params=params, init_params="", implementation="scaling"
        )
        peer.n_features = points = self.curves.shape[1]
        peer.startprob_ = model_lines("start.model", "start")[0]
        peer.transmat_ = model_lines("start.model", "trans")[:, 1:]
        peer.means_ = model_lines("start.model", "mean")[:, 1:] * SHRINK
        unit = np.eye(points) if covariance == "full" else 1.0
        peer.covars_ = np.array([unit * SHRINK**2] * self.states)
        return peer

    def hmmlearn_iteration(self, peer: GaussianHMM) -> float:
        """The body of fit's loop, without the checks that come before it."""
        curves = self.curves * SHRINK
        return time_blas(lambda: peer._do_mstep(peer._do_estep(curves, self.lengths)[0]))


def problems(wanted: Callable[[str], bool]) -> Iterator[Problem]:
    for line in SHAPES.read_text().splitlines()[1:]:
        name, *sizes = line.split()
        if wanted(name):
            yield Problem.make(name, *map(int, sizes))


class NumpyFit:
    """The iteration of `hmm-bw -e inverse`, with what does not change worked out beforehand."""

    def __init__(self, problem: Problem) -> None:
        self.curves, self.lengths = problem.curves, problem.lengths
        self.start = model_lines("start.model", "start")[0]
        self.transitions = np.ascontiguousarray(model_lines("start.model", "trans")[:, 1:])
        self.means = model_lines("start.model", "mean")[:, 1:]
        self.floor = model_lines("start.model", "floor").item()
        self.weights = np.ones(self.curves.shape[1])
        self.weights[[0, -1]] = 0.5
        self.norms = np.einsum("ij,ij,j->i", self.curves, self.curves, self.weights)[:, None]
        self.emissions = np.empty((len(self.curves), problem.states))
        self.posterior = np.empty_like(self.emissions)

    def iterate(self) -> tuple[Array, Array, Array]:
        weighted = self.means * self.weights
        emissions, posterior = self.emissions, self.posterior
        np.matmul(self.curves, -2 * weighted.T, out=emissions)
        emissions += self.norms
        emissions += np.einsum("kj,kj->k", weighted, self.means)
        np.reciprocal(np.maximum(emissions, self.floor, out=emissions), out=emissions)
        counts = np.zeros_like(self.transitions)
        first = 0
        for length in self.lengths:
            part = emissions[first : first + length]
            _, forward, scales = _hmmc.forward_scaling(self.start, self.transitions, part)
            backward = _hmmc.backward_scaling(self.start, self.transitions, part, scales)
            counts += _hmmc.compute_scaling_xi_sum(forward, self.transitions, backward, part)
            np.multiply(forward, backward, out=posterior[first : first + length])
            first += length
        posterior /= np.einsum("ik->i", posterior)[:, None]
        start = posterior[:: self.lengths[0]].mean(axis=0)
        means = posterior.T @ self.curves / np.einsum("ik->k", posterior)[:, None]
        return start, counts / counts.sum(axis=1, keepdims=True), means

    def check(self) -> None:
        """Both sides must be doing the same work."""
        run("hmm-bw -q -m start.model --tol 0 --max-iter 1 -o next.model data")
        _, transitions, means = self.iterate()
        np.testing.assert_allclose(model_lines("next.model", "trans")[:, 1:], transitions, 1e-6)
        np.testing.assert_allclose(model_lines("next.model", "mean")[:, 1:], means, 1e-6)


def compare_iterations(wanted: Callable[[str], bool], with_hmmlearn: bool = True) -> None:
    more = ("hmmlearn", "ratio") if with_hmmlearn else ()
    row("one Baum-Welch iteration, ms", "fdhmm", "NumPy", "ratio", *more)
    for problem in problems(wanted):
        fit = NumpyFit(problem)
        fit.check()
        ours, peers = problem.our_iteration(), [time_blas(fit.iterate)]
        if with_hmmlearn:
            peers.append(problem.hmmlearn_iteration(problem.hmmlearn()))
        row(problem.label, f"{ours:.3f}", *(cell for peer in peers for cell in (peer, peer / ours)))


def compare_decoding() -> None:
    row("decoding, ms", "hmm-decode", "predict", "ratio", "hmm-fb", "_proba", "ratio")
    for problem in problems(lambda name: name in MAIN_SHAPES[1:]):
        run("hmm-bw -q -m start.model --max-iter 5 -o start.model data")
        peer = problem.hmmlearn()
        cells = []
        for command, method in ("hmm-decode", peer.predict), ("hmm-fb", peer.predict_proba):
            ours = time_command(f"{command} -b -m start.model -o out data")
            theirs = time_blas(partial(method, problem.curves * SHRINK, problem.lengths))
            cells += [ours, theirs, theirs / ours]
        row(problem.label, *cells)


def compare_text() -> None:
    row("text, MB/s", "fdhmm", "polars", "ratio")
    for digits in 6, 17:
        run(f"curves -n {int(200000 * SCALE)} -p 100 --seq-length 200 --digits {digits} -o text")
        run("fd-grid -b -o data text")
        frame = polars.read_csv("text", separator="\t")
        read = partial(polars.read_csv, "text", separator="\t", schema=frame.schema)
        write = partial(frame.write_csv, os.devnull, separator="\t")
        run("fd-grid -o written data")
        for verb, file, command, work in (
            ("read", "text", "fd-grid -b text", read),
            ("write", "written", "fd-grid data", write),
        ):
            ours, theirs = time_command(command, 3000), time_call(work, 3000)
            size = os.path.getsize(file) / 1000
            row(f"{verb} {digits}-digit numbers", size / ours, size / theirs, theirs / ours)


def fit_on_components(curves: Array, states: int) -> None:
    scores = PCA(10).fit_transform(curves)
    for seed in range(4):
        GaussianHMM(states, "full", n_iter=100, random_state=seed).fit(scores)


def compare_gauss() -> None:
    row("full covariances, ms", "fdhmm", "hmmlearn", "ratio")
    problem = Problem.make("one iteration", 200000, 20, 6, 200)
    run("hmm-init -q -e gauss --cov full -k 6 -o full.model data")
    ours = problem.our_iteration("full.model")
    theirs = problem.hmmlearn_iteration(problem.hmmlearn("full", "stmc"))
    row(problem.label, ours, theirs, theirs / ours)
    if not os.path.exists("ecg208.tsv"):
        print("FDHMM_DATA has no ecg208.tsv, so the whole fit is left out")
        return
    run("fd-grid --npy -o ecg.npy ecg208.tsv")
    curves = np.load("ecg.npy")
    ours = time_command("hmm-bw -q -e student -k 3 ecg208.tsv")
    theirs = time_blas(partial(fit_on_components, curves.reshape(len(curves), -1), 3))
    row("ecg208.tsv, the whole fit", ours, theirs, theirs / ours)


def pivot_meters() -> Array:
    table = polars.read_csv("meters.csv", try_parse_dates=True)
    stamp = polars.col("timestamp")
    table = table.with_columns(day=stamp.dt.date(), time=stamp.dt.time())
    days = table.pivot("time", index=["meter", "day"], values="value")
    return days.drop("meter", "day").to_numpy()


def compare_meters() -> None:
    meters, days = max(1, int(200 * SCALE)), 730
    row(f"{meters} meters, {days} days, 48 points, ms", "fdhmm", "peer", "ratio")
    run(f"meters --meters {meters} --days {days} -o meters.csv")
    grid = "fd-grid --period day --seq meter --time timestamp --value value -b meters.csv"
    run(f"{grid} -o data")
    ours, theirs = time_command(grid), time_call(pivot_meters)
    row("the table to curves: polars", ours, theirs, theirs / ours)
    curves = np.ascontiguousarray(pivot_meters())
    ours = time_command("hmm-bw -q -k 4 data", 3000)
    for covariance in "diag", "full":
        peer = GaussianHMM(4, covariance, n_iter=100, random_state=1)
        theirs = time_once(partial(peer.fit, curves, [days] * meters))
        label = f"a fit: hmmlearn, {covariance}, {peer.monitor_.iter} iterations"
        row(label, ours, theirs, theirs / ours)


def compare_switching() -> None:
    """Rows from a model near the published one of the federal funds rate."""
    random = np.random.default_rng(1)
    rates, state = np.zeros(int(100000 * SCALE) + 1), 0
    for t in range(1, len(rates)):
        state ^= int(random.random() < (0.13, 0.36)[state])
        mean = (-0.1 + 0.95 * rates[t - 1], 1.5 + 0.76 * rates[t - 1])[state]
        rates[t] = mean + 0.69 * random.normal()
    polars.DataFrame({"rate": rates[1:], "previous": rates[:-1]}).write_csv("rates.csv")
    fit = "hmm-bw -q -k 2 -e gauss --cov tied --no-prior --start stationary -c rate"
    fit += " --given previous -o rates.model rates.csv"
    ours = time_command(fit)
    peer, fits = MarkovRegression(rates[1:], 2, exog=rates[:-1]), []
    theirs = time_once(lambda: fits.append(peer.fit(cov_type="none")))
    row(f"switching regression, {len(rates) - 1} rows", "fdhmm", "peer", "ratio")
    row("the whole fit, ms: statsmodels", ours, theirs, theirs / ours)
    row("its log-likelihood", model_lines("rates.model", "loglik").item(), fits[0].llf)


SECTIONS: dict[str, Callable[[], None]] = {
    "iteration": lambda: compare_iterations(lambda name: name in MAIN_SHAPES),
    "neighbours": lambda: compare_iterations(lambda name: name not in MAIN_SHAPES),
    "avx2": lambda: compare_iterations(lambda name: name in MAIN_SHAPES, with_hmmlearn=False),
    "decode": compare_decoding,
    "text": compare_text,
    "gauss": compare_gauss,
    "meters": compare_meters,
    "switching": compare_switching,
}


def keep_freed_memory() -> None:
    """Else glibc may unmap each of a peer's temporary arrays, and page faults dominate."""
    trim_threshold, mmap_threshold = -1, -3
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(mmap_threshold, 1 << 25)


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in SECTIONS:
        sys.exit(f"usage: peers.py {'|'.join(SECTIONS)}")
    keep_freed_memory()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    kernels = os.environ.get("FDHMM_ISA", "the widest")
    print(f"\n{blas['prefix']}: {blas.get('architecture')} kernels; fdhmm: {kernels} kernels")
    ecg = Path(os.environ.get("FDHMM_DATA", "."), "ecg208.tsv").resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.symlink(ecg, "ecg208.tsv")
        SECTIONS[sys.argv[1]]()


if __name__ == "__main__":
    main()
