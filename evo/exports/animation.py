"""An animated GIF of one episode."""

import io
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from evo.exports.picture import render
from evo.policies.base import Player
from evo.rollout.episode import Episode
from evo.store.policy import Policy
from games.replay import opening, picture, replay

if TYPE_CHECKING:
    from PIL.Image import Image

_SHORTEST_FRAME_MS = 40
_LAST_FRAME_MS = 2500
_PALETTE_SAMPLES = 12


def animate(
    policy: Policy, seed: int, most_frames: int, width: int = 400
) -> tuple[bytes, dict[str, float]]:
    """Play the episode `seed`. Return it as a GIF, and its stats.

    A game with more steps than `most_frames` is shown from start to end, but with steps skipped.
    """
    from PIL import Image

    player = policy.player
    episode = Episode(player, policy.genome, seed)
    moves = []
    while episode.alive:
        moves.append(episode.choice())
        episode.step(moves[-1])

    # One palette for all frames keeps colours from flickering, and lets a frame hold only changes.
    samples = list(_pictures(player, seed, moves, _PALETTE_SAMPLES, width))
    sheet = Image.new("RGB", (len(samples) * width, samples[0].height))
    for index, sample in enumerate(samples):
        sheet.paste(sample, (index * width, 0))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE)

    first, *rest = (
        image.quantize(palette=palette, dither=Image.Dither.NONE)
        for image in _pictures(player, seed, moves, most_frames, width)
    )
    frame_ms = max(1000 / player.game.moves_per_second, _SHORTEST_FRAME_MS)
    durations = [frame_ms for _ in rest] + [_LAST_FRAME_MS]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue(), episode.stats()


def _pictures(
    player: Player, seed: int, moves: list[Any], most: int, width: int
) -> Iterator["Image"]:
    """Yield up to `most` evenly spaced positions, the first and the last among them."""
    game, tables = player.game, player.tables
    state = opening(game, tables, seed)
    stride = math.ceil(len(moves) / (most - 1))
    yield render(picture(game, tables, state), width, player.caveats)
    for start in range(0, len(moves), stride):
        replay(game, tables, state, moves[start : start + stride])
        yield render(picture(game, tables, state), width, player.caveats)
