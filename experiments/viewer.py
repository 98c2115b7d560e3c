"""How fast the viewer opens, scrubs and plays, in headless Chromium.

python -m experiments.viewer
"""

import statistics
import subprocess
import sys
import time

from playwright.sync_api import Page

from evo.rollout.episode import Episode
from evo.training.evaluation import plan_evaluation
from experiments.browser import chromium
from games.g2048 import to_link

MOVES = 20_000
OPENINGS = {
    "2048": "#s=1",
    "pacman": "#game=pacman&s=1",
    "snake": "#game=snake&game.hunger=800&s=1",
}
# Move along the timeline, a step in every frame, and note when each new board is drawn.
_SCRUB = """async () => {
  const [timeline, board] = [".timeline", "#stage > .board"].map((s) => document.querySelector(s));
  const times = [];
  new MutationObserver(() => times.push(performance.now())).observe(board, {
    attributeFilter: ["data-move"],
  });
  for (let frame = 0; frame < 300; frame++) {
    timeline.dispatchEvent(new KeyboardEvent("keydown", { key: "PageDown" }));
    await new Promise(requestAnimationFrame);
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""


def long_link() -> str:
    """Return the first game of `foresight` that has MOVES moves, cut there."""
    policy = plan_evaluation(None, {"game": "2048", "agent": "foresight"}).policy
    for seed in range(100):
        episode = Episode(policy.player, policy.genome, seed)
        moves: list[int] = []
        while episode.alive and len(moves) < MOVES:
            moves.append(episode.choice())
            episode.step(moves[-1])
        if episode.alive:
            return to_link(seed, moves)
    raise RuntimeError("No game was long enough.")


def seconds_to_open(page: Page, link: str) -> float:
    """Return the seconds from following a link until the board shows its last move."""
    page.goto("about:blank")
    began = time.perf_counter()
    page.goto(link)
    page.wait_for_selector(f'#stage > .board[data-move="{MOVES}"]')
    return time.perf_counter() - began


def moves_per_second(page: Page, link: str) -> tuple[float, float]:
    """Return the champion's moves a second at the top speed, and the boards drawn a second."""
    page.goto("about:blank")
    page.goto(link)
    page.wait_for_selector("#values .best", timeout=120_000)
    page.get_by_label("Speed").fill("12")
    page.get_by_role("button", name="AI plays").click()
    page.wait_for_timeout(500)
    page.evaluate(
        "new MutationObserver((changes) => (window.drawn = (window.drawn ?? 0) + changes.length))"
        ".observe(document.querySelector('#stage > .board'), {attributeFilter: ['data-move']})"
    )
    sample = (
        "[performance.now(), +document.querySelector('.timeline').ariaValueNow, window.drawn ?? 0]"
    )
    before = page.evaluate(sample)
    page.wait_for_timeout(4000)
    after = page.evaluate(sample)
    millis, moves, drawn = (new - old for new, old in zip(after, before, strict=True))
    return 1000 * moves / millis, 1000 * drawn / millis


def main() -> None:
    link = long_link()
    command = [sys.executable, "-m", "evo.watch", "port=0", "open=false"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            with chromium() as browser:
                page = browser.new_page()
                opens = [seconds_to_open(page, address + link) for _ in range(5)]
                print(f"{MOVES:,} moves open in {opens[0]:.2f} s at first, then", end=" ")
                print(f"in {statistics.median(opens[1:]):.2f} s.")
                page.wait_for_selector("#verdict .grade", timeout=120_000)
                rates = {
                    game: moves_per_second(page, address + at) for game, at in OPENINGS.items()
                }
                seconds_to_open(page, address + link)
                gaps = statistics.quantiles(page.evaluate(_SCRUB), n=20)
                print(f"Scrubbing draws every {gaps[9]:.0f} ms, and 95% within {gaps[18]:.0f} ms.")
                for game, (moves, drawn) in rates.items():
                    print(f"{game}: {moves:.0f} moves a second, with {drawn:.0f} boards drawn.")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
