"""Fit and score one peer, on one thread. peers.py runs this in the peers' environment, which has no lplc.

    python peer_side.py SPLIT.npz PEER

PEER is one of peers.py's `Peer`s as JSON. The samples are rows in float64, the training samples are sorted by
class, and the labels count from 1, as dictol requires. The last line of output is the result as JSON.
"""

import json
import pkgutil
import sys
import time

import dictol.utils
import numpy as np
from threadpoolctl import threadpool_limits

# dictol's own calls flatten(1), which no NumPy that dictlearn accepts still allows. Only SRC's labels pass through it.
dictol.utils.vec = np.ravel


def measure(split, estimator, params, fit_params):
    # dictol draws from NumPy's global generator, and takes samples as columns.
    np.random.seed(0)  # noqa: NPY002
    train, test = split["train"], split["test"]
    if estimator.startswith("dictol."):
        train, test = train.T.copy(), test.T.copy()
    model = pkgutil.resolve_name(estimator)(**params)

    # The limit reaches only libraries that are loaded, so it follows the import.
    with threadpool_limits(1):
        started = time.perf_counter()
        model.fit(train, split["train_labels"], **fit_params)
        fitted = time.perf_counter()
        predicted = model.predict(test)
        finished = time.perf_counter()
    return {
        "accuracy": 100 * np.mean(predicted == split["test_labels"]),
        "fit_seconds": fitted - started,
        "predict_seconds": finished - fitted,
    }


if __name__ == "__main__":
    print(json.dumps(measure(np.load(sys.argv[1]), **json.loads(sys.argv[2]))))
