// Who plays which side, in a game of two players.
import { make } from "./dom.js";
import { PERSON } from "./tree.js";

const [WATCHING, BOTH] = ["watching", "both"];

export class Sides {
  #listed = "";

  /** `recalled` is what `kept` was before a reload. */
  constructor(session, setup, autoplay, recalled) {
    Object.assign(this, { session, setup, autoplay, recalled });
    for (const id of ["sides", "person", "rival"]) this[id] = document.getElementById(id);
    for (const kind of ["game", "agent"]) session.on(kind, () => this.#show());
    session.on("game", () => this.#answer());
    session.on("move", () => session.tree.node.by === PERSON && this.#answer());
    for (const select of [this.person, this.rival]) {
      select.addEventListener("change", () => {
        autoplay.stop();
        this.#show();
        this.#answer();
      });
    }
    autoplay.sides = this;
  }

  get kept() {
    return { game: this.session.game?.name, person: this.person.value, rival: this.rival.value };
  }

  /** Whether an agent is working on its answer, which a click must not interrupt. */
  get isAnswering() {
    return Boolean(this.session.game.sides) && this.autoplay.running && this.person.value !== WATCHING;
  }

  isPersons(side) {
    return this.person.value === BOTH || this.person.value === String(side);
  }

  /** Return the agent that moves for a side when it is asked to, and its name. */
  agentOf(side) {
    const entry = this.person.value === WATCHING && side === 1 && this.#agents.find(({ key }) => key === this.rival.value);
    if (!entry) return [this.session.agent, this.session.agentName];
    return [{ key: entry.key, depth: entry.depth, generation: null, member: null }, entry.label];
  }

  get #agents() {
    return this.setup.catalogue.agents.filter((entry) => entry.game === this.session.game.name);
  }

  /** Have the agent move, if it is its turn against a person. Going back along a line starts nothing. */
  async #answer() {
    const { game, tree } = this.session;
    if (!game.sides || this.person.value === WATCHING || this.autoplay.running) return;
    const { node } = tree;
    const isLookingBack = tree.cursor < tree.moves.length && node.by !== PERSON;
    const { mover } = await this.session.position().catch(() => ({ mover: null }));
    const isStill = node === this.session.tree.node && !this.autoplay.running;
    if (isStill && !isLookingBack && mover !== null && !this.isPersons(mover)) this.autoplay.start();
  }

  #show() {
    const { name, sides } = this.session.game;
    this.sides.hidden = !sides;
    if (!sides) return;
    const agents = this.#agents.map(({ key, label }) => [key, label]);
    const listed = JSON.stringify([name, agents]);
    if (listed !== this.#listed) {
      const wanted = this.#listed ? this.kept : this.recalled?.game === name ? this.recalled : {};
      const fill = (select, choices, chosen) => select.replaceChildren(...choices.map(([value, words]) => make("option", { value, selected: value === chosen }, words)));
      fill(this.person, [["0", sides[0]], ["1", sides[1]], [BOTH, "both sides"], [WATCHING, "neither: watch"]], wanted.person);
      fill(this.rival, [["", "the same agent"], ...agents], wanted.rival);
      this.rival.parentElement.firstChild.textContent = `The agent is ${sides[0]}, against `;
      this.#listed = listed;
    }
    this.rival.parentElement.hidden = this.person.value !== WATCHING;
  }
}
