import numpy as np
import pytest

from evo.imitation.fitting import StudentSettings, fit, split_games
from evo.imitation.recording import Recording
from evo.imitation.student import Student
from evo.nets.dense.net import FeedForward
from tests.support.players import run_net


def jostled_student(sizes, dropout):
    rng = np.random.default_rng(0)
    student = Student(sizes, dropout, rng, np.float64)
    student.parameters += rng.normal(0, 0.3, student.parameters.shape)
    return student, rng.normal(size=(16, sizes[0])), rng.normal(size=16)


@pytest.mark.parametrize(
    ("sizes", "dropout"), [((4, 6, 5, 3, 1), 0.3), ((4, 6, 1), 0), ((3, 1), 0)]
)
def test_gradients_agree_with_finite_differences(sizes, dropout):
    student, inputs, labels = jostled_student(sizes, dropout)
    start = student.parameters.copy()

    def at(parameters):  # The same generator gives the same dropout each time.
        student.parameters = parameters
        return student.gradient(inputs, labels, np.random.default_rng(1))

    slopes = [(at(start + h)[0] - at(start - h)[0]) / 2e-6 for h in 1e-6 * np.eye(len(start))]
    np.testing.assert_allclose(at(start)[1], slopes, rtol=1e-5, atol=1e-7)


def test_the_folded_genome_is_the_same_function():
    student, inputs, labels = jostled_student((4, 6, 5, 1), 0.2)
    for seed in range(60):
        student.gradient(inputs, labels, np.random.default_rng(seed))
    centre, spread = np.array([5, -3, 0, 1.0]), np.array([8, 0.5, 1, 2])
    net, genome = FeedForward(inputs=4, outputs=1, hidden=[6, 5]), student.to_genome(centre, spread)
    played = run_net(net, genome, inputs * spread + centre)[:, 0]
    np.testing.assert_allclose(played, student.predict(inputs), atol=1e-4)


def test_whole_games_are_held_out():
    games = np.repeat(np.arange(10), 7)
    train, held = split_games(games, 0.2, np.random.default_rng(0))
    assert (len(train), len(held)) == (56, 14)
    assert not set(games[train]) & set(games[held])


def test_training_stops_early_and_keeps_the_best_epoch():
    rng = np.random.default_rng(0)
    features, games = np.float32(rng.normal(size=(60, 3))), np.arange(60) // 30
    features[:, 2] = 7  # A feature that never changes.
    noise = Recording(games, features, np.float32(rng.normal(size=60)))
    asked = StudentSettings(
        hidden=[32], dropout=0, batch=16, learning_rate=0.01, held_out=0.5, epochs=99, patience=4
    )
    genome, epochs = fit(noise, asked, 0, lambda epoch: None)
    losses = [epoch.held_out_loss for epoch in epochs]
    assert len(epochs) == np.argmin(losses) + 5
    errors = (
        run_net(FeedForward(inputs=3, outputs=1, hidden=[32]), genome, features)[:, 0]
        - noise.labels
    )
    assert any(
        np.mean(errors[games == game] ** 2) == pytest.approx(min(losses), rel=1e-3)
        for game in (0, 1)
    )
