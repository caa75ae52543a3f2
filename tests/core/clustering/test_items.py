from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kinfold.clustering.items import normalize_series
from kinfold.io.files import Upload
from kinfold.io.series.reading import read_series


@pytest.mark.parametrize("scale", [1e-200, 1e-15, 1, 1e200])
def test_normalized_series_give_pearson_correlation_at_any_scale(scale):
    dates = pd.date_range("2020-01-01", periods=30, name="date")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), dates, list("abcd"))
    series = read_series(Upload.from_text(frame.to_csv(), "series.csv"))
    vectors, indices, *_ = normalize_series(replace(series, values=series.values * scale), "values")
    assert indices.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(vectors @ vectors.T, np.corrcoef(frame.T), atol=1e-9)
