"""Compare methods across data sets, by their ranks."""

from collections.abc import Mapping

import pandas as pd


def mean_ranks(scores: Mapping[str, "pd.Series[float]"]) -> pd.DataFrame:
    """Rank the rows that every data set has a score for, and sort them by their mean rank.

    The best is 1, and equal scores share their ranks. There is a column for each data set, and last one for the mean.
    """
    ranks = pd.DataFrame(scores).dropna().round(9).rank(ascending=False)
    mean = ranks.mean(axis=1).sort_values(kind="stable")
    return pd.concat([ranks.loc[mean.index], mean], axis=1)
