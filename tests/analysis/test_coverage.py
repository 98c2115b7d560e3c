"""Each 95% interval must hold the truth in at least 93% of seeded simulations.

`python -m tests.analysis.test_coverage` prints the figures of docs/method.md.
"""

import numpy as np
import pytest
from scipy import stats

from evo.analysis.intervals import mean_estimate
from evo.analysis.statistics import interquartile_mean, run_bounds
from evo.tournaments import ratings

LEAST = 0.93
EPISODES = (10, 30, 100, 1000)
RUNS = (2, 3, 5, 8, 12, 20)

SCORES = {
    "normal": lambda rng, size: rng.normal(40, 12, size),
    "normal around 0": lambda rng, size: rng.normal(0, 1, size),
    "log-normal": lambda rng, size: rng.lognormal(0, 1, size),
    "log-normal costs": lambda rng, size: -rng.lognormal(0, 1, size),
    "small counts": lambda rng, size: rng.poisson(1.1, size),
    "two peaks": lambda rng, size: rng.normal(30, 1, size) + 15 * (rng.random(size) < 0.3),
}
RARE = {  # The mean and the deviation of the usual episodes, and then of the rare ones.
    "3,500 or a fall": (3500, 10, 500, 200),
    "280 or a crash": (280, 20, -100, 30),
    "-80 or a time-out": (-80, 15, -500, 0),
    "-200 or the goal": (-200, 0, -150, 20),
    "500 or a fall": (500, 0, 200, 50),
}
RUN_SCORES = {
    "normal": lambda rng, size: rng.normal(40, 5, size),
    "log-normal": lambda rng, size: rng.lognormal(3, 1, size),
    "capped": lambda rng, size: rng.normal(560, 110, size).clip(max=500),
    "15% score 0": lambda rng, size: rng.normal(40, 3, size) * (rng.random(size) > 0.15),
    "30% score 0": lambda rng, size: rng.normal(40, 1, size) * (rng.random(size) > 0.3),
    "60% on the higher of two peaks": lambda rng, size: two_peaks(rng, size, 0.6),
    "30% on the higher of two peaks": lambda rng, size: two_peaks(rng, size, 0.3),
}
TOURNAMENTS = [  # The players, their span in Elo, the games of a pair, and the share of draws.
    (2, 400, 20, 0),
    (2, 1000, 200, 0),
    (3, 1500, 20, 0),
    (5, 600, 4, 0),
    (12, 100, 20, 0),
    (12, 1500, 20, 0),
    (12, 1500, 20, 0.6),
    (12, 1500, 200, 0),
    (12, 3000, 20, 0),
    (32, 2000, 10, 0),
]


def two_peaks(rng, size, share_on_higher):
    return rng.normal(30, 1, size) + 15 * (rng.random(size) < share_on_higher)


def share_held(samples, truth, limits=None):
    _, low, high = np.array([mean_estimate(sample, limits) for sample in samples]).T
    return np.mean((low <= truth) & (truth <= high))


def two_value_coverage(episodes, bad, good, limits=None):
    """Return the lowest coverage at any chance of the good score. It is exact, not simulated.

    A score of over 1 is a cap, which is missed in at most half of the episodes.
    """
    counts = np.arange(episodes + 1)
    samples = np.where(np.arange(episodes) < counts[:, None], good, bad)
    _, low, high = np.array([mean_estimate(sample, limits) for sample in samples]).T
    rare = np.geomspace(0.01 / episodes, 0.5, 300)
    chances = np.concatenate([1 - rare, rare if good <= 1 else []])[:, None]
    truths = bad + chances * (good - bad)
    held = (low <= truths) & (truths <= high)
    return (stats.binom.pmf(counts, episodes, chances) * held).sum(axis=1).min()


def draws_coverage(episodes):
    rng, points = np.random.default_rng(0), np.array([0, 0.5, 1])
    mixes = [(0.01, 0.02, 0.97), (0.02, 0.96, 0.02), (0.3, 0.2, 0.5), (0.9, 0.1, 0), (0, 0.7, 0.3)]
    return min(
        share_held(rng.choice(points, (1000, episodes), p=mix), points @ mix, (0, 1))
        for mix in mixes
    )


def score_coverage(name, episodes):
    rng, draw = np.random.default_rng(0), SCORES[name]
    return share_held(draw(rng, (1000, episodes)), draw(rng, 10**6).mean())


def rare_coverage(name, episodes):
    """Return the lowest coverage where a sample has about so many rare episodes as to miss them."""
    rng, shares = np.random.default_rng(0), []
    usual, usual_spread, rare, rare_spread = RARE[name]
    for chance in np.array([1, 2, 2.6]) / episodes:
        is_rare = rng.random((1000, episodes)) < chance
        samples = rng.normal(
            np.where(is_rare, rare, usual), np.where(is_rare, rare_spread, usual_spread)
        )
        shares.append(share_held(samples, usual + chance * (rare - usual)))
    return min(shares)


def run_coverage(draw, runs):
    """Return the share of groups that are not given an interval which misses the truth."""
    rng = np.random.default_rng(0)
    truth = interquartile_mean(draw(rng, 400_000))
    low, high = run_bounds(draw(rng, (2000, runs)), resamples=2000)
    return 1 - np.mean((truth < low) | (high < truth))


def rating_coverage(players, span, games, draws):
    """Return the share of about 1,000 ratings whose interval holds the true one."""
    rng, truths = np.random.default_rng(0), np.linspace(-span / 2, span / 2, players)
    rows, columns = np.triu_indices(players, 1)
    scores = 1 / (1 + 10 ** ((truths[columns] - truths[rows]) / 400))
    drawn = draws * 2 * np.minimum(scores, 1 - scores)
    chances = np.column_stack([1 - scores - drawn / 2, drawn, scores - drawn / 2])
    held = []
    for _ in range(1000 // players):
        outcomes = np.zeros((players, players, 3), int)
        outcomes[rows, columns] = rng.multinomial(games, chances)
        outcomes[columns, rows] = outcomes[rows, columns, ::-1]
        _, low, high = ratings.ratings_of(outcomes)
        held.append((low <= truths) & (truths <= high))
    return np.mean(held)


@pytest.mark.parametrize("episodes", [10, 30, 100])
@pytest.mark.parametrize(("bad", "good"), [(0, 1), (-1, 1), (9, 500)])
def test_wins_and_losses_at_any_chance(episodes, bad, good):
    assert two_value_coverage(episodes, bad, good) >= LEAST


@pytest.mark.parametrize("episodes", [1, 2, 5, 20, 100])
def test_milestones_at_any_chance(episodes):
    assert two_value_coverage(episodes, 0, 1, limits=(0, 1)) >= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("episodes", [2, 10, 100])
def test_wins_draws_and_losses(episodes):
    assert draws_coverage(episodes) >= LEAST


@pytest.mark.slow
@pytest.mark.parametrize("name", SCORES)
def test_the_mean_score(name):
    assert min(score_coverage(name, episodes) for episodes in EPISODES) >= LEAST


@pytest.mark.slow
@pytest.mark.parametrize("name", RARE)
def test_the_mean_score_with_rare_episodes(name):
    assert min(rare_coverage(name, episodes) for episodes in EPISODES) >= LEAST


@pytest.mark.slow
@pytest.mark.parametrize("name", RUN_SCORES)
def test_a_group_of_runs(name):
    fewest = 8 if "peaks" in name or name == "30% score 0" else 2  # Fewer may all miss a peak.
    shares = [run_coverage(RUN_SCORES[name], runs) for runs in RUNS if runs >= fewest]
    assert min(shares) >= LEAST - 0.01  # That is two standard errors.


@pytest.mark.slow
@pytest.mark.parametrize("case", TOURNAMENTS, ids=str)
def test_ratings(case):
    assert rating_coverage(*case) >= LEAST


def print_row(name, shares):
    print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    print(f"Episodes: {EPISODES}")
    for ends in [(0, 1), (-1, 1), (9, 500)]:
        print_row(ends, [two_value_coverage(count, *ends) for count in EPISODES])
    print_row("milestones", [two_value_coverage(count, 0, 1, (0, 1)) for count in EPISODES])
    print_row("wins, draws and losses", map(draws_coverage, EPISODES))
    for names, coverage in [(SCORES, score_coverage), (RARE, rare_coverage)]:
        for name in names:
            print_row(name, [coverage(name, count) for count in EPISODES])
    print(f"Runs: {RUNS}")
    for name, draw in RUN_SCORES.items():
        print_row(name, [run_coverage(draw, runs) for runs in RUNS])
    print("Tournaments")
    for case in TOURNAMENTS:
        print_row(case, [rating_coverage(*case)])
