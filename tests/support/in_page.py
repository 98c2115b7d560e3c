"""JavaScript that puts the page's own questions to it, and a comparison of the answers."""

import pytest

from evo.rollout.episode import Episode

ASK = """async ([question, fields]) => {
  const { ask } = await import("./api.js");
  return ask(question, fields).catch((error) => ({ error: error.message }));
}"""
PLAY_OUT = """async ([fields, seeds, most, agent]) => {
  const [{ ask }, { writeLink }] = [await import("./api.js"), await import("./link.js")];
  const { game } = await ask("line", { link: `#${fields}s=0` });
  const episodes = [];
  for (const seed of seeds) {
    const moves = [];
    for (let alive = true; alive && moves.length < most; ) {
      const link = writeLink(game, seed, moves);
      const answer = await ask("play", { link, count: most - moves.length, ...agent });
      for (const step of answer.steps) moves.push(step.move);
      ({ alive } = answer);
    }
    episodes.push(moves.join());
  }
  return episodes;
}"""


def moves_in_python(policy, seeds, most):
    """Return each episode's moves, as PLAY_OUT does."""
    episode, episodes = Episode(policy.player, policy.genome, 0), []
    for seed in seeds:
        episode.restart(seed)
        moves = []
        while episode.alive and len(moves) < most:
            moves.append(episode.choice())
            episode.step(moves[-1])
        episodes.append(",".join(map(str, moves)))
    return episodes


def with_shapes(position):
    """Return a position with each picture's shapes in place of their numbers."""

    def whole(picture):
        runs = zip(picture["shapes"][::2], picture["shapes"][1::2], strict=True)
        shapes = [one for first, count in runs for one in position["shapes"][first:][:count]]
        return {**picture, "shapes": shapes}

    pictures = {"frame": whole(position["frame"]), "motion": list(map(whole, position["motion"]))}
    return {**position, **pictures, "shapes": None}


def roughly(value, tolerance=1e-3):
    """Return something that equals `value`, with any small error in its floats."""
    if isinstance(value, dict):
        return {key: roughly(item, tolerance) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [roughly(item, tolerance) for item in value]
    return pytest.approx(value, abs=tolerance, rel=1e-6) if isinstance(value, float) else value
