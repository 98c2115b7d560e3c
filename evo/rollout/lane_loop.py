"""The compiled loop for a net with a lane pass: eight genomes play side by side.

Each lane plays an episode with its own genome, and then takes the next episode that waits.
"""

from evo.nets.base import LANES, LanePass, Workspace
from evo.nets.views import lane_of
from evo.policies.base import Head
from evo.policies.direct import DirectPlayer
from evo.policies.feeding import view_feeder
from evo.rollout.compiled_step import Batch, compiled_look, compiled_step, new_seats
from games.contract import Array
from games.kernel import link


def play_in_lanes(player: DirectPlayer, batch: Batch, head: Head, lane_pass: LanePass) -> None:
    """Play a batch. The head lends the observer its memory and its rows."""
    begin, choose, _, advance = compiled_step(player)
    net = player.net
    rows = player.observer.rows
    features_shape = (rows, net.inputs)
    inputs_shape = (rows, net.inputs + net.carried)
    outputs_shape = (rows, net.outputs)
    memory_shape = (rows, net.carried)
    feed = view_feeder(player.observer.observe, rows, net.inputs)
    look = compiled_look(player, feed)
    _, values_in, hand_on, forget = player.wiring
    load, forward, new_workspace = lane_pass

    @link
    def play(batch: Batch, head: Head, work: Workspace, states: Array, seats: Array) -> None:
        episodes = len(batch.genomes) * len(batch.seeds)
        started = 0
        playing = 0
        while playing or started < episodes:
            for lane in range(LANES):
                if not seats[lane].is_playing:
                    if started == episodes:
                        continue
                    genome, episode = divmod(started, len(batch.seeds))
                    load(work, batch.genomes[genome], lane)
                    begin(batch, states[lane], seats[lane], genome, episode)
                    forget(lane_of(work.inputs, lane, inputs_shape))
                    started += 1
                    playing += 1
                features = lane_of(work.inputs, lane, features_shape)
                look(batch, states[lane], seats[lane], head, features)
            forward(work)

            # All lanes choose before any steps, so that the choices overlap in the processor.
            for lane in range(LANES):
                choose(seats[lane], values_in(lane_of(work.outputs, lane, outputs_shape)))

            for lane in range(LANES):
                if seats[lane].is_playing:
                    next_memory = lane_of(work.next_memory, lane, memory_shape)
                    hand_on(
                        next_memory, seats[lane].action, lane_of(work.inputs, lane, inputs_shape)
                    )
                    if not advance(batch, states[lane], seats[lane]):
                        playing -= 1

    play(batch, head, new_workspace(), player.game.new_states(LANES), new_seats(player, LANES))
