"""On Yale's six samples of a class, a search that follows noise loses points, and scatters from split to split.

The bounds are what such a search once gave.
"""

import pytest

import lplc

MISLED = pytest.mark.xfail(strict=True, reason="CRC's held-out margins favour ten times its best ridge weight on Yale")


def accuracies(real_data, row):
    real_data("yale")
    return lplc.run("strict/yale", out="out", methods=[row], jobs=1).accuracy


@pytest.mark.parametrize(("row", "spread"), [("crc", 3.73), ("llc", 4.67)])
def test_the_race_is_steady(real_data, row, spread):
    assert accuracies(real_data, row).std() < spread


@pytest.mark.parametrize(("row", "mean"), [pytest.param("crc", 93.87, marks=MISLED), ("llc", 94.67)])
def test_the_race_does_not_follow_noise(real_data, row, mean):
    assert accuracies(real_data, row).mean() > mean
