import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import ThreadpoolController

from lplc import CLSDDL, LPLCHDL
from lplc.solvers import threads
from lplc.solvers.span import Span
from lplc.solvers.threads import in_parallel, n_threads, own_threads, parts, product, scatter

POOLS = ThreadpoolController()


def counts(api):
    return {pool.num_threads for pool in POOLS.select(user_api=api).lib_controllers}


@pytest.fixture(autouse=True)
def _two_threads():
    with POOLS.limit(limits=2):
        if counts("blas") != {2}:
            pytest.skip("this BLAS has no setting for its threads")
        yield


@pytest.fixture
def _all_work_is_large(monkeypatch):
    monkeypatch.setattr(threads, "_LEAST_WORK", 1)


def test_the_pools_have_one_thread_inside_and_their_own_again_after_an_error():
    before = counts("openmp")
    with own_threads():
        with own_threads():
            assert n_threads() == 2
        assert counts("blas") == {1}
        assert min(counts("openmp"), default=1) == 1
    with pytest.raises(ZeroDivisionError), own_threads():
        in_parallel(lambda number: 1 / number, [1, 0, 2])
    assert (counts("blas"), counts("openmp"), n_threads()) == ({2}, before, 1)


@pytest.mark.slow
def test_the_last_of_two_overlapping_callers_restores_the_settings():
    # The tests run inside a limit, and threadpoolctl then lets no other thread set BLAS. A new process is in none.
    subprocess.run([sys.executable, __file__], check=True, timeout=120)


def overlap_two_callers():
    POOLS.limit(limits=2)
    entered, may_leave = threading.Event(), threading.Event()

    def second_caller():
        before = counts("openmp")
        with own_threads():
            entered.set()
            may_leave.wait(60)
            inside = counts("blas"), n_threads()
        return inside, counts("openmp") == before

    with ThreadPoolExecutor(1) as pool:
        with own_threads():
            second = pool.submit(second_caller)
            entered.wait(60)
        may_leave.set()
        assert second.result() == (({1}, 2), True)
    assert counts("blas") == {2}


def test_a_caller_with_one_thread_gets_no_more():
    with POOLS.limit(limits=1), own_threads():
        assert set(in_parallel(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


def test_dealt_work_runs_at_once_keeps_its_order_and_error_settings_and_is_not_dealt_again():
    both_started = threading.Barrier(2, timeout=60)

    def work(item):
        both_started.wait()
        return item, np.geterr()["over"], n_threads()

    with own_threads(), np.errstate(over="raise"):
        assert in_parallel(work, "ab") == [("a", "raise", 1), ("b", "raise", 1)]


@pytest.mark.parametrize(("work", "n_parts"), [(1.9, 1), (2, 2), (3, 2), (50, 4)])
def test_parts_cover_the_rows_and_keep_all_threads_busy(work, n_parts):
    with own_threads():
        cuts = parts(100, work * threads._LEAST_WORK / 100)
    assert len(cuts) == n_parts
    assert [row for cut in cuts for row in range(100)[cut]] == list(range(100))


@pytest.mark.usefixtures("_all_work_is_large")
@pytest.mark.parametrize("shape", [(30, 5, 4), (5, 30, 4), (5, 4, 30), (0, 4, 3), (3, 0, 4), (1, 1, 1)])
def test_shared_products_are_whole(shape):
    rng = np.random.default_rng(0)
    left, right = rng.random(shape[:2], np.float32), rng.random(shape[1:])
    with own_threads():
        assert_allclose(product(left, right), left @ right, rtol=1e-12, strict=True)
        assert_allclose(scatter(left), left.T @ left, rtol=1e-5, strict=True)


@pytest.mark.usefixtures("_all_work_is_large")
def test_shared_products_with_the_span_are_whole():
    rng = np.random.default_rng(0)
    span, atoms, codes = Span.of(rng.random((200, 210))), rng.random((3, 200)), rng.random((200, 3))
    with own_threads():
        assert_allclose(span.correlations(atoms), span.coordinates @ atoms.T, atol=1e-11)
        assert_allclose(span.pulls(codes), codes.T @ span.coordinates, atol=1e-11)


@pytest.mark.usefixtures("_all_work_is_large")
@pytest.mark.parametrize(("method", "atoms_per_class"), [(LPLCHDL, 4), (LPLCHDL, 14), (CLSDDL, 4)])
@pytest.mark.slow
def test_a_fit_does_not_depend_on_the_threads(digits, method, atoms_per_class):
    def scores():
        model = method(atoms_per_class=atoms_per_class, max_iter=2, random_state=0)
        return model.fit(digits.X[3:], digits.y[3:]).decision_function(digits.X_test[:20])

    with POOLS.limit(limits=1):
        expected = scores()
    assert_allclose(scores(), expected, rtol=1e-8)


if __name__ == "__main__":
    overlap_two_callers()


def test_a_long_factorisation_gets_blas_threads_back_for_its_own_time():
    with own_threads():
        for work, expected in ((1e6, {1}), (1e10, {2})):
            with threads.blas_threads(work):
                assert counts("blas") == expected
            assert counts("blas") == {1}
