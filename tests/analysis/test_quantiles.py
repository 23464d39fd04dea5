import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgxlab.analysis.quantiles import pooled_tail, quantile

VALUES = st.integers(0, 5).map(float) | st.floats(-1e6, 1e6)


@given(st.lists(st.lists(VALUES, min_size=1, max_size=60), min_size=1, max_size=6))
def test_quantiles_are_those_of_numpy_on_the_pooled_samples(trials):
    ordered = [np.sort(trial) for trial in trials]
    shares = [0.9, 0.99, 0.999]
    assert pooled_tail(ordered, shares) == pytest.approx(
        np.quantile(np.concatenate(trials), shares), abs=1e-6
    )
    assert quantile(ordered[0], 0.5) == pytest.approx(np.median(trials[0]), abs=1e-6)
