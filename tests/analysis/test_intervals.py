import numpy as np
import pytest

from evo.analysis.intervals import mean_estimate, share_estimate, t_quantile
from tests.support.runs import python


@pytest.mark.parametrize(
    ("freedom", "t"), [(1, 12.7062), (2, 4.3027), (9, 2.2622), (99, 1.9842), (10**6, 1.96)]
)
def test_students_t(freedom, t):
    assert t_quantile(freedom) == pytest.approx(t, abs=1e-4)


def test_the_interval_of_a_mean():
    assert mean_estimate(np.array([1.0, 2, 3])) == pytest.approx((2, -0.4841, 4.4841), abs=1e-4)
    assert str(mean_estimate(np.array([5.0]))) == "5.00 (no interval)"


@pytest.mark.parametrize(
    ("reached", "count", "low", "high"),
    [(0, 20, 0, 0.1611), (20, 20, 0.8389, 1), (81, 263, 0.2553, 0.3662)],
)
def test_a_share_gets_wilsons_interval(reached, count, low, high):
    estimate = share_estimate(np.arange(count) < reached)
    assert estimate == pytest.approx((reached / count, low, high), abs=1e-4)


def test_scipy_loads_late_and_a_mean_needs_only_its_quick_part():
    python(
        "-c",
        """
import sys
import numpy as np
import evo.plot, evo.run
from evo.analysis.intervals import mean_estimate

assert "scipy.special" not in sys.modules
mean_estimate(np.arange(3.0))
assert "scipy.stats" not in sys.modules
""",
    )
