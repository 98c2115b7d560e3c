import numpy as np
import pytest
from scipy import stats

from evo.analysis.intervals import mean_estimate, share_estimate
from tests.support.runs import python


@pytest.mark.parametrize(("reached", "count"), [(0, 20), (20, 20), (81, 263), (1, 1), (99, 100)])
def test_a_share_gets_the_interval_of_clopper_and_pearson(reached, count):
    exact = stats.binomtest(reached, count).proportion_ci(method="exact")
    assert share_estimate(np.arange(count) < reached) == pytest.approx((reached / count, *exact))


@pytest.mark.parametrize(
    ("values", "low", "high"),
    [
        ([1] * 100, 0.940, 1),
        ([0] * 100, 0, 0.036),
        ([500] * 100, 470, 500),
        ([-200] * 100, -200, -188),
    ],
)
def test_equal_scores_leave_room_for_a_rare_other_one(values, low, high):
    assert mean_estimate(np.array(values))[1:] == pytest.approx((low, high), rel=0.01)


@pytest.mark.parametrize(
    ("values", "least", "most"),
    [
        ([0] * 9 + [1], 0, 1),
        ([0] + [1] * 9, 0, 1),
        ([0] * 7 + [0.5] * 3, 0, 1),
        ([0] * 9 + [40], 0, np.inf),
        ([9] + [500] * 9, 0, 500),
        ([9, 30, 80, 200, 250, 300, 340, 410, 480, 499], 0, 500),
        ([-200] * 9 + [-150], -200, 0),
        ([-900, *range(-9, 0)], -np.inf, 0),
    ],
)
def test_an_interval_stays_where_scores_can_be(values, least, most):
    mean, low, high = mean_estimate(np.array(values))
    assert least <= low < mean < high <= most


def test_many_episodes_get_about_students_interval():
    values = np.random.default_rng(0).normal(40, 12, 10_000)
    mean, low, high = mean_estimate(values)
    assert (mean - low, high - mean) == pytest.approx([1.96 * stats.sem(values)] * 2, rel=0.05)


def test_a_few_episodes_get_an_interval_only_if_their_range_is_known():
    assert str(mean_estimate(np.arange(9.0))) == "4.00 (no interval)"
    assert mean_estimate(np.array([0.5, 0.5]), (0, 1)) == pytest.approx((0.5, 0.079, 0.921), 0.01)


def test_scipy_loads_late_and_a_mean_needs_only_its_quick_part():
    python(
        "-c",
        """
import sys
import numpy as np
import evo.plot, evo.run
from evo.analysis.intervals import mean_estimate

assert "scipy.special" not in sys.modules
mean_estimate(np.arange(30.0))
assert "scipy.stats" not in sys.modules
""",
    )
