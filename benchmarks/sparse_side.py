"""Code queries with SPAMS or scikit-learn, on one thread. sparse_codes.py runs this in the peers' environment.

    python sparse_side.py PROBLEM.npz CODER SETTING CODES.npy

The output is the median seconds of three runs, or of fewer once they have taken ten.
"""

import statistics
import sys
import time

import numpy as np
import spams
from sklearn.decomposition import sparse_encode
from threadpoolctl import threadpool_limits

# Each takes samples as rows, whose transposes are in the memory order that SPAMS needs.
CODERS = {
    "SPAMS lasso": lambda X, D, lam: spams.lasso(X.T, D=D.T, lambda1=lam, mode=spams.PENALTY, numThreads=1).T,
    "scikit-learn lasso": lambda X, D, lam: sparse_encode(X, D, algorithm="lasso_lars", alpha=lam),
    "scikit-learn OMP": lambda X, D, n: sparse_encode(X, D, algorithm="omp", n_nonzero_coefs=int(n)),
}


def main(problem, coder, setting, out):
    arrays, times = np.load(problem), []
    queries, atoms = arrays["queries"], arrays["atoms"]
    while len(times) < 3 and sum(times) < 10:
        started = time.perf_counter()
        codes = CODERS[coder](queries, atoms, float(setting))
        times.append(time.perf_counter() - started)
    np.save(out, codes if isinstance(codes, np.ndarray) else codes.toarray())
    print(statistics.median(times))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
