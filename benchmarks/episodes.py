"""Episodes of 5 ways, 5 shots and 15 queries in a CPU second, beside easyfsl's, and what a run of them takes.

    pip install --no-deps easyfsl==1.5.0
    python benchmarks/episodes.py [--table FEATURES.npz] [--episodes 10000]

It needs the extra `deep`. The features are DINOv2's of Caltech-101, or those of a table. Everything has one thread,
and the weights are easyfsl's. The exit status is 1 if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import MagicMock

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import lplc
from lplc.config.loading import load_config
from lplc.experiment.inputs import load_inputs
from lplc.experiment.record_files import records_in
from lplc.workers import Cores

# easyfsl imports torchvision for its networks and image sets, which features do not need.
sys.modules |= dict.fromkeys(["torchvision", "torchvision.datasets", "torchvision.models.resnet"], MagicMock())
from easyfsl.datasets import FeaturesDataset  # noqa: E402
from easyfsl.methods import TIM, SimpleShot  # noqa: E402
from easyfsl.samplers import TaskSampler  # noqa: E402
from easyfsl.utils import evaluate  # noqa: E402

# Its sampler passes an argument that torch no longer takes.
torch.utils.data.Sampler.__init__ = lambda self, data_source=None: None

ROWS = {
    "centroid": {"params": {"rule": "cosine"}},
    "tim": {"params": {"learning_rate": 1e-4, "alpha": 0.1}},
    "crc": {"params": {"lambda": 0.1}},
}
# With the least ratio, the episodes that easyfsl is timed on, and the rounds of which the median counts.
RIVALS = {"centroid": (SimpleShot, 3, 10_000, 3), "tim": (TIM, 6, 300, 1)}


def cpu(work, *arguments):
    started, result = time.process_time(), work(*arguments)
    return time.process_time() - started, result


class Episodes:
    def __init__(self, table, n_episodes, folder):
        config = load_config("few-shot/caltech101").model_dump(mode="json", exclude_none=True)
        config = {"dataset": {"loader": "table", "path": str(table.resolve())}} if table else config
        protocol = {"train_per_class": 5, "ways": 5, "test_per_class": 15, "splits": n_episodes}
        data = {key: config[key] for key in ("dataset", "features") if key in config}
        self.folder, self.config, self.n_episodes = folder, folder / "episodes.yaml", n_episodes
        self.config.write_text(json.dumps({**data, "protocol": protocol, "methods": ROWS}))
        inputs = load_inputs(load_config(self.config), Cores(1, 1))
        inputs.extracts_all = True
        self.labels, self.splits = inputs.samples.labels, inputs.splits
        self.features = inputs.features[0][np.arange(len(self.labels))]

    def by_lplc(self, row):
        """Return the seconds of an episode in `lplc run`, from drawing it to writing the tables, and its labels."""

        def run(n_episodes):
            with TemporaryDirectory(dir=self.folder) as out, redirect_stderr(StringIO()):
                seconds, _ = cpu(lambda: lplc.run(self.config, out, methods=[row], splits=n_episodes, jobs=1))
                return seconds, [record for _, record in records_in(next(Path(out).glob("records/*.arrows")))]

        start_up, (seconds, records) = min(run(2)[0], run(2)[0]), run(self.n_episodes)
        return (seconds - start_up) / (self.n_episodes - 2), [record.predictions for record in records]

    def by_model(self, model, most):
        """Return the seconds that easyfsl's model alone takes for one of lplc's episodes, and its labels."""
        splits, features = self.splits[:most], torch.from_numpy(self.features)
        parts = [(split.train, split.classes.searchsorted(self.labels[split.train]), split.test) for split in splits]
        parts = [list(map(torch.from_numpy, part)) for part in parts]

        def classify(train, labels, test):
            model.process_support_set(features.index_select(0, train), labels)
            return model(features.index_select(0, test)).argmax(1)

        with torch.no_grad():
            classify(*parts[0])
            seconds, found = cpu(lambda: [classify(*part) for part in parts])
        return seconds / len(splits), [split.classes[one.numpy()] for split, one in zip(splits, found, strict=True)]

    def by_evaluate(self, model, most):
        """Return the seconds of an episode in easyfsl's `evaluate`, which draws and scores it too."""
        names, n_tasks = list(map(str, np.unique(self.labels))), min(most, 2000)
        dataset = FeaturesDataset(self.labels.tolist(), torch.from_numpy(self.features), names)
        sampler = TaskSampler(dataset, n_way=5, n_shot=5, n_query=15, n_tasks=n_tasks)
        loader = torch.utils.data.DataLoader(dataset, batch_sampler=sampler, collate_fn=sampler.episodic_collate_fn)
        return cpu(evaluate, model, loader, "cpu", False)[0] / n_tasks

    def by_bare_crc(self):
        X, y = self.features, self.labels

        def fits():
            for split in self.splits:
                lplc.CRC(lam=0.1).fit(X[split.train], y[split.train]).predict(X[split.test])

        return cpu(fits)[0] / len(self.splits)

    def whole_command(self, n_episodes):
        """Return the CPU seconds and the peak bytes of `lplc run` with all rows, and the sizes of its files."""
        out = self.folder / str(n_episodes)
        command = [
            sys.executable,
            "-m",
            "lplc",
            "run",
            self.config,
            "--out",
            out,
            "--splits",
            str(n_episodes),
            "--jobs",
            "1",
        ]
        # A process starts with its parent's peak, so a small one stands between.
        report = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
            "print(*resource.getrusage(resource.RUSAGE_CHILDREN)[:3])"
        )
        user, system, peak = map(float, subprocess.check_output([sys.executable, "-c", report, *command]).split())
        sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
        return user + system, peak * (1 if sys.platform == "darwin" else 1024), sizes


def figures(episodes):
    """Yield each line, and whether its target is met."""
    for row, (model, least, most, n_rounds) in RIVALS.items():
        rounds = []
        for _ in range(n_rounds):
            (ours, labels), (alone, theirs) = episodes.by_lplc(row), episodes.by_model(model(), most)
            rounds.append((ours, episodes.by_evaluate(model(), most), alone))
        ours, whole, alone = map(statistics.median, zip(*rounds, strict=True))
        same = np.mean(np.concatenate(labels[: len(theirs)]) == np.concatenate(theirs))
        yield f"{row}: easyfsl's label for {same:.3%} of the queries of {len(theirs):,} episodes", same >= 0.995
        for side, seconds in {"evaluate": whole, "model alone": alone}.items():
            rates = f"{1 / ours:,.0f} episodes a CPU second, and easyfsl's {side} {1 / seconds:,.0f}"
            yield f"{row}: {rates}: {seconds / ours:.2f} times (at least {least})", seconds / ours >= least
    rounds = [(episodes.by_lplc("crc")[0], episodes.by_bare_crc()) for _ in range(3)]
    run, bare = map(statistics.median, zip(*rounds, strict=True))
    yield (
        f"crc: {run * 1e6:.0f} us in a run, and {bare * 1e6:.0f} bare: {run / bare - 1:+.0%} (under 25%)",
        run < 1.25 * bare,
    )
    tenth, (seconds, peak, sizes) = (
        episodes.whole_command(episodes.n_episodes // 10)[0],
        episodes.whole_command(episodes.n_episodes),
    )
    yield (
        f"three rows: {seconds:.1f} CPU seconds, {seconds / tenth:.1f} times a tenth's (at most 10)",
        seconds <= 10 * tenth,
    )
    yield f"three rows: {peak / 1e6:.0f} MB of memory (under 500)", peak < 500e6
    yield f"three rows: {sum(sizes) / 1e6:.1f} MB in {len(sizes)} files (under 50)", sum(sizes) < 50e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--table", type=Path)
    parser.add_argument("--episodes", type=int, default=10_000)
    options, n_missed = parser.parse_args(), 0
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder, threadpool_limits(1):
        for line, is_met in figures(Episodes(options.table, options.episodes, Path(folder))):
            print(line + ("" if is_met else ", MISSED"), flush=True)
            n_missed += not is_met
    sys.exit(bool(n_missed))


if __name__ == "__main__":
    main()
