// The game on show: its settings, seed, moves and agent. It announces each change as an event.
import { ask, playsHere } from "./api.js";
import { clamp, figure } from "./dom.js";
import { writeLink } from "./link.js";
import { Tree } from "./tree.js";

const GAMES_KEPT = 20;
const MOST_FORESEEN = 4;
const SCRUB_MS = 120; // Seeks that follow each other this fast are a scrub.

export class Session extends EventTarget {
  game = null;
  seed = 0;
  tree = new Tree();
  /** What names the agent in a question: { key, depth, generation, member }. */
  agent = null;
  /** Its name, for the lines that it plays. */
  agentName = "";
  #loads = 0;
  #seekTimes = [-Infinity, -Infinity];
  #left = []; // Earlier games with their branches, for when their links come back.
  #asked = { node: null, answer: null };
  #foreseen = new Map(); // The answers for the positions one move on, by their links.

  constructor(maxMoves) {
    super();
    this.maxMoves = maxMoves;
  }

  /** The events are "game", "agent", "seek" and "move". A "change" follows each. */
  on(kind, listener) {
    this.addEventListener(kind, listener);
  }

  get link() {
    return writeLink(this.game, this.seed, this.tree.moves, this.tree.cursor);
  }

  /** Return a link to the first `count` moves, and then any `further` ones. */
  linkTo(count = this.tree.cursor, further = []) {
    return writeLink(this.game, this.seed, this.tree.moves.slice(0, count).concat(further));
  }

  /** Open a link, and return what had to be dropped from it. `before` is called once it is good. */
  async open(link, before = () => {}) {
    const load = ++this.#loads;
    const line = await ask("line", { link });
    if (load !== this.#loads) return [];
    before();
    if (this.game) this.#left.unshift({ link: this.linkTo(Infinity), tree: this.tree });
    this.#left.splice(GAMES_KEPT);
    const whole = writeLink(line.game, line.seed, line.moves);
    const known = this.#left.find((left) => left.link === whole)?.tree;
    Object.assign(this, { game: line.game, seed: line.seed, tree: known ?? new Tree() });
    if (!known) line.moves.forEach((move, index) => this.tree.play(move, line.directions[index]));
    this.tree.cursor = line.cursor;
    this.#announce("game");
    return line.problems;
  }

  /** Offer the branches of an earlier visit, for when `link` is opened. */
  recall(link, tree) {
    this.#left.push({ link, tree });
  }

  /** Ask for the position again, as when the server is back. */
  refresh() {
    this.#asked = { node: null, answer: null };
    if (this.game) this.dispatchEvent(new Event("change"));
  }

  choose(agent, name) {
    Object.assign(this, { agent, agentName: name });
    this.#announce("agent");
  }

  seek(position) {
    this.tree.cursor = clamp(position, 0, this.tree.moves.length);
    this.#seekTimes = [this.#seekTimes[1], performance.now()];
    this.#announce("seek");
  }

  /** Wait until a scrub has come to rest. Meanwhile only boards should be drawn. */
  async rested() {
    while (performance.now() - this.#seekTimes[0] < SCRUB_MS) await new Promise((go) => setTimeout(go, SCRUB_MS / 3));
  }

  enter(fork, child) {
    this.tree.enter(fork, child);
    this.seek(fork + 1);
  }

  /** Play steps that are known to be legal: { move, direction }. */
  play(steps, by = null) {
    if (this.tree.cursor + steps.length > this.maxMoves) {
      throw new Error(`The viewer plays up to ${figure(this.maxMoves)} moves of one game.`);
    }
    for (const { move, direction } of steps) this.tree.play(move, direction, by);
    this.#announce("move");
  }

  /** Return the picture and the legal actions at the cursor. It is asked for only once. */
  position(motion = true) {
    if (this.#asked.node !== this.tree.node) {
      const link = this.linkTo();
      const answer = this.#foreseen.get(link) ?? ask("position", { link, motion });
      this.#foreseen.clear();
      answer.catch(() => (this.#asked.node = null));
      this.#asked = { node: this.tree.node, answer };
    }
    return this.#asked.answer;
  }

  /** Work out where each legal move leads, so that a key in real time need not wait for that. */
  async foresee() {
    const { node } = this.tree;
    const [{ legal }, isCheap] = await Promise.all([this.position(), playsHere(this.linkTo(0))]);
    if (!isCheap || legal.filter(Boolean).length > MOST_FORESEEN) return;
    // One at a time, so that a key never finds more than one of them in its way.
    for (const move of legal.keys()) {
      if (node !== this.tree.node) return;
      const link = this.linkTo(undefined, [move]);
      if (!legal[move] || this.#foreseen.has(link)) continue;
      const answer = ask("position", { link, motion: true });
      this.#foreseen.set(link, answer);
      await answer.catch(() => this.#foreseen.delete(link));
    }
  }

  #announce(kind) {
    this.dispatchEvent(new Event(kind));
    this.dispatchEvent(new Event("change"));
  }
}
