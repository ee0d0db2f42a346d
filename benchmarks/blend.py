"""The cost of `auto`: its fit on each of nine small sets, and its memory on 10,000 samples of 1,024 features."""

import sys

from growth import mixtures
from measuring import Figure, in_turns, split
from nine_sets import TRAIN_PER_CLASS, trials_of
from released import Side

from lplc import LPLCHDL, AutoClassifier


def fit_seconds(name):
    """Return the seconds of a fit of LPLC-HDL with its defaults, and of one of `auto`."""
    trial = trials_of(name, 1)[0]
    X, y = trial.features[trial.split.train], trial.labels[trial.split.train]
    return in_turns([lambda kind=kind: kind(random_state=0).fit(X, y) for kind in (LPLCHDL, AutoClassifier)], 1)


def figures():
    times = {name: fit_seconds(name) for name in TRAIN_PER_CLASS}
    print({name: round(blend / plain, 1) for name, (plain, blend) in times.items()})
    worst = max(times, key=lambda name: times[name][1] / times[name][0])
    yield Figure(f"Auto's fit: the worst of nine sets is {worst}", "LPLC-HDL's", *times[worst], is_cost=True, target=30)
    data = split()
    large = Side(sys.executable).fit(
        "AutoClassifier", {"random_state": 0}, *mixtures(10_000), data.test, data.test_labels
    )
    print(f"10,000 samples: {large['seconds']:.0f} s")
    what, peak = "Auto on 10,000 samples, peak memory", large["peak"] / 1e6
    yield Figure(what, "4 GB", 4000, peak, "MB", is_cost=True, target=1, lplc_quality=large["accuracy"])
