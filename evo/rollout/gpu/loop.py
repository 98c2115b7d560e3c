"""The compiled loop for a GPU. Each thread plays one episode at a time.

A *team* is a few threads of a warp that start episodes of one genome together. Whenever a warp has
enough idle threads for a team, it claims more episodes. A small genome is first copied to a *place*
in the warp's shared memory, which is free again when the last of its team has ended.

When the launch's time is up, all threads stop between two steps. The next one goes on from there.
"""

from typing import Any, NamedTuple

import numpy as np

from evo.backends.gpu import WARP
from evo.policies.base import Player, PolicyState
from evo.rollout.compiled_step import Batch, new_slots
from evo.rollout.duel import new_noise
from evo.rollout.gpu import warp
from evo.rollout.gpu.breeding import padded
from evo.rollout.gpu.program import COUNTERS, Source
from evo.rollout.gpu.signature import Signature, Space
from evo.rollout.gpu.step import OtherSide, RivalGenomes, solo_step, two_player_step
from evo.rollout.gpu.thread_player import ThreadPlayer
from evo.rollout.queue import claim_numbered
from games.core.contract import Array, Record
from games.jit.atomic import count_up
from games.jit.kernel import Function, Kernel, is_trusted, link, trusted_kernel

CLAIMS, ENDED = 1, 2
"""The counters of the claims so far, and of the episodes that have ended."""

_MOST_SHARED_GENES = 1200  # Of larger genomes, a warp could hold too few to keep its threads busy.


class Launch(NamedTuple):
    """How the warps of a launch work."""

    team: int = 1
    """The most episodes in a claim."""
    places: int = 1
    """How many genomes each warp has room for, if they are shared."""
    cycles: int = 0
    """How long it lasts."""


def shares_genomes(player: Player) -> bool:
    """Return whether a warp holds a player's genomes in its shared memory."""
    return player.genes <= _MOST_SHARED_GENES and ThreadPlayer.of(player).reads_in_place


def loop_source(player: Player, rival: Player | None) -> Source:
    """Return what the loop is compiled from, for a player and the kind of its opponents."""
    ours, theirs = ThreadPlayer.of(player), None if rival is None else ThreadPlayer.of(rival)
    begin, move = solo_step(ours) if theirs is None else two_player_step(ours, theirs)
    is_trusted_game = player.is_trusted and (rival is None or rival.is_trusted)
    genomes, seeds = np.zeros((1, player.genes), np.float32), np.zeros(0)
    arguments = {
        "batch": Batch.of(player, genomes, seeds, np.zeros((1, 1, 1))),
        "genomes": padded(genomes),
        "counters": np.zeros(COUNTERS, np.int64),
        "launch": Launch(),
        "state": player.game.smallest_state() if is_trusted_game else player.game.new_states(1)[0],
        "slot": new_slots(player, 1)[0],
        "policy_state": ours.player.new_state(),
        "place": np.zeros(1, np.int64),
        "places": padded(genomes.repeat(WARP if shares_genomes(player) else 0, axis=0)),
        "other": None,
    }
    spaces = dict.fromkeys(("batch", "genomes", "counters", "launch"), Space.GIVEN)
    spaces |= dict.fromkeys(("state", "slot", "place", "other"), Space.OWN)
    spaces |= {"batch.tables": Space.FIXED, "places": Space.SHARED, **ours.spaces("policy_state")}
    if theirs is not None:
        rivals = RivalGenomes(padded(genomes), np.zeros((1, 1)), np.zeros(1, np.int64))
        arguments["other"] = OtherSide(rivals, theirs.player.new_state(), new_noise(player.game))
        spaces |= {"other.rivals": Space.GIVEN, **theirs.spaces("other.policy_state")}
    users_kernels = {
        function.function.__name__: function
        for one in filter(None, (player, rival))
        for function in one.part_functions().values()
        if isinstance(function, Kernel) and not is_trusted(function)
    }
    loop = _loop(begin, move, player.genes, shares_genomes(player))
    return Source(loop, Signature(arguments, spaces), users_kernels)


def _loop(begin: Function, move: Function, genes: int, is_shared: bool) -> Function:
    @link
    def play(
        batch: Batch,
        genomes: Array,
        counters: Array,
        launch: Launch,
        state: Record,
        slot: Record,
        policy_state: PolicyState,
        place: Array,
        places: Array,
        other: Any,
    ) -> None:
        all_lanes, deadline = warp.ballot(True), warp.clock() + launch.cycles
        if is_shared:
            _hold_again(genomes, launch, slot, place, places)
        has_claims = True
        while True:
            was_playing = slot.is_playing
            while has_claims and warp.count_bits(warp.ballot(not slot.is_playing)) >= launch.team:
                free = _free_place(launch, slot, place) if is_shared else 0
                if free < 0:
                    break
                genome = _form_team(batch, len(genomes), counters, launch, slot, place, free)
                has_claims = genome >= 0
                if is_shared and has_claims:
                    _hold(genomes[genome], places[free])
            if not warp.ballot(slot.is_playing):
                return

            genome_row = places[place[0]] if is_shared else genomes[slot.genome]
            if slot.is_playing and not was_playing:
                begin(batch, state, slot, policy_state, genome_row[:genes], other)
            warp.wait()  # So that the threads run the step together.
            if slot.is_playing and not move(
                batch, state, slot, policy_state, genome_row[:genes], other
            ):
                count_up(counters[ENDED:])
            if warp.ballot(warp.clock() < deadline) != all_lanes:  # Or a thread has raised.
                return

    return play


@trusted_kernel
def _form_team(
    batch: Batch,
    genomes: int,
    counters: Array,
    launch: Launch,
    slot: Record,
    place: Array,
    free: int,
) -> int:
    """Claim episodes, and give one to each of the first idle threads. Return the genome, or −1."""
    number = count_up(counters[CLAIMS:]) if warp.lane() == 0 else 0
    number = warp.shuffle(number, 0)
    genome, first, stop = claim_numbered(number, genomes, len(batch.seeds), launch.team)
    idle_before = warp.count_bits(warp.ballot(not slot.is_playing) & ((1 << warp.lane()) - 1))
    if not slot.is_playing and first + idle_before < stop:
        slot.is_playing, slot.genome, slot.episode = True, genome, first + idle_before
        place[0] = free
    return genome


@trusted_kernel
def _team_at(number: int, slot: Record, place: Array) -> int:
    """Return a bit for each thread that plays the genome in a place."""
    return int(warp.ballot(slot.is_playing & (place[0] == number)))


@trusted_kernel
def _free_place(launch: Launch, slot: Record, place: Array) -> int:
    """Return a place that no thread uses, or −1."""
    for number in range(launch.places):
        if not _team_at(number, slot, place):
            return number
    return -1


@trusted_kernel
def _hold(genome: Array, place: Array) -> None:
    """Have the threads copy a genome to a place together."""
    warp.wait()
    gene = warp.lane()
    while gene < len(place):
        place[gene] = genome[gene]
        gene += warp.width()
    warp.wait()


@trusted_kernel
def _hold_again(genomes: Array, launch: Launch, slot: Record, place: Array, places: Array) -> None:
    """Copy the genomes of the episodes that have paused, for shared memory lasts one launch."""
    for number in range(launch.places):
        team = _team_at(number, slot, place)
        if team:
            first_lane = warp.count_bits((team - 1) & ~team)
            _hold(genomes[warp.shuffle(slot.genome, first_lane)], places[number])
