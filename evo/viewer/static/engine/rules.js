// One game in play, on its compiled rules. It knows the way to its position, and can go back along it.
import { readKit } from "./files.js";
import { Machine } from "./machine.js";
import { Record } from "./python/arrays.js";

const [RESET, STEP, FIND_LEGAL, MEASURE, COMPASS, MOVER] = [0, 1, 2, 3, 4, 5];
const WAYS = 4;
const LANDMARK_MOVES = 512; // The state is kept after every so many moves.

export class Rules {
  seed = null;
  moves = [];
  alive = false;
  #landmarks = [];

  /** `game` is { file, settings }: the name of a kit, and the values of its live settings. */
  static async start(game) {
    const { kit, program } = await readKit(game.file, game.settings);
    return new Rules(kit, program, await Machine.start(kit));
  }

  constructor(kit, program, machine) {
    Object.assign(this, { kit, program, machine, tables: program.tables(), mostSteps: Number(program.mostSteps() ?? Infinity) });
    this.shareTables(machine);
  }

  shareTables(machine) {
    if (this.tables instanceof Record) machine.put("tables", this.tables.bytes); // Any other kind is in the kit.
  }

  get bytes() {
    return this.machine.view("state", Uint8Array, this.kit.state.size);
  }

  /** A copy of the state, as translated Python takes it. */
  get state() {
    return Record.of(this.kit.state, this.bytes.slice());
  }

  restart(seed) {
    this.bytes.fill(0);
    this.machine.obey(RESET, seed);
    Object.assign(this, { seed, moves: [], alive: true });
    this.#landmarks = [this.bytes.slice()];
  }

  /** Return how many of these moves are the ones that were played, or -1 for another seed. */
  shared(seed, moves) {
    if (seed !== this.seed) return -1;
    let count = 0;
    while (count < moves.length && moves[count] === this.moves[count]) count++;
    return count;
  }

  /** Go to the position after some moves, or to the last one that can be reached. */
  goTo(seed, moves) {
    const shared = this.shared(seed, moves);
    if (shared < 0) this.restart(seed);
    else if (shared < this.moves.length) {
      this.#landmarks.length = Math.floor(shared / LANDMARK_MOVES) + 1;
      this.bytes.set(this.#landmarks.at(-1));
      this.moves.length = (this.#landmarks.length - 1) * LANDMARK_MOVES;
      this.alive = true;
    }
    while (this.moves.length < moves.length && this.allows(moves[this.moves.length])) this.step(moves[this.moves.length]);
  }

  step(move) {
    const goesOn = this.machine.obey(STEP, move) !== 0;
    this.alive = this.moves.push(move) < this.mostSteps && goesOn;
    if (this.moves.length % LANDMARK_MOVES === 0) this.#landmarks.push(this.bytes.slice());
  }

  allows(move) {
    return this.alive && Boolean(this.#marks()[move]);
  }

  legal() {
    return this.alive ? Array.from(this.#marks(), Boolean) : Array(this.kit.actions).fill(false);
  }

  /** Return where an action leads, as `ways` of games/core/replay.py does. */
  way(action) {
    if (this.kit.hasCompass) return this.machine.obey(COMPASS, action);
    if (this.program.compass) return Number(this.program.compass(this.state, this.tables, BigInt(action)));
    return this.kit.actions <= WAYS ? action : WAYS + action;
  }

  /** Return whose move it is, or null if the game is over or has one player. */
  mover() {
    const side = this.alive ? this.machine.obey(MOVER) : -1;
    return side < 0 ? null : side;
  }

  pauseStat() {
    if (this.kit.pauseStat === null) return null;
    this.machine.obey(MEASURE);
    return this.machine.view("measures", Float64Array, this.kit.measures)[this.kit.pauseStat];
  }

  #marks() {
    this.machine.obey(FIND_LEGAL);
    return this.machine.view("legal", Uint8Array, this.kit.actions);
  }
}
