// A compiled policy in an episode. It does what evo/rollout/episode.py does.
import { readJson, readBundle } from "./files.js";
import { Machine } from "./machine.js";
import { Rules } from "./rules.js";

const [LOAD, START, THINK, REMEMBER, LOOK] = [0, 1, 2, 3, 4];
const MEMORIES = ["policy_state.memory", "sightMemory"];

export function fromBase64(text) {
  return Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0));
}

export class Policy {
  #choice = null; // Its move at the position, once it has thought about that.

  /** `player` is { file, genome }: the names of a bundle, and of a genome's file. */
  static async start(game, player) {
    const [rules, { bundle, program }, genome] = await Promise.all([Rules.start(game), readBundle(player.file, game.settings), readJson(player.genome)]);
    const machine = await Machine.start(bundle);
    rules.shareTables(machine);
    for (const name of MEMORIES) if (program[name]) machine.put(name, program[name]().bytes);
    machine.put("genome", fromBase64(genome.genes));
    machine.put("params", fromBase64(genome.params));
    machine.dispatch(LOAD);
    return Object.assign(new Policy(), { rules, bundle, program, machine, net: genome.net });
  }

  get caveats() {
    return [this.program.observerCaveat?.(), this.program.agentCaveat?.()].filter(Boolean);
  }

  /** Go to the position after some legal moves. One that remembers must think about each on the way. */
  goTo(seed, moves) {
    const { rules } = this;
    const shared = rules.shared(seed, moves);
    if (shared === rules.moves.length && shared === moves.length) return;
    if (shared < 0 || (this.bundle.remembers && shared < rules.moves.length)) {
      rules.restart(seed);
      this.machine.dispatch(START, seed);
      this.#choice = null;
    }
    if (this.bundle.remembers) {
      while (rules.moves.length < moves.length && rules.allows(moves[rules.moves.length])) this.step(moves[rules.moves.length]);
    } else {
      rules.goTo(seed, moves);
      this.#choice = null;
    }
  }

  choice() {
    if (this.#choice === null) {
      this.machine.put("state", this.rules.bytes);
      this.#choice = this.machine.dispatch(THINK);
    }
    return this.#choice;
  }

  /** Return its value for each action. One that it would never choose has NaN. */
  values() {
    const { actions } = this.rules.bundle;
    if (!this.rules.alive) return Array(actions).fill(NaN);
    this.choice();
    const allowed = this.machine.view("allowed", Uint8Array, actions);
    const shown = (value, action) => (!allowed[action] ? NaN : Number.isNaN(value) ? -Infinity : value);
    return Array.from(this.machine.view("values", Float64Array, actions), shown);
  }

  step(move) {
    if (this.bundle.remembers) {
      this.choice();
      this.machine.dispatch(REMEMBER, move);
    }
    this.#choice = null;
    this.rules.step(move);
  }

  /** Return the rows that its net sees now. */
  inputs() {
    const [rows, columns] = this.bundle.seen;
    this.machine.put("state", this.rules.bytes);
    this.machine.dispatch(LOOK);
    const seen = this.machine.view("seen", Float32Array, rows * columns);
    return Array.from({ length: rows }, (_, row) => seen.slice(row * columns, (row + 1) * columns));
  }
}
