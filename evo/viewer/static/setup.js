// The controls that choose the game, its settings, the seed and the agent.
import { make } from "./dom.js";
import { tell } from "./notice.js";

export class Setup {
  // For each game, where it was left and with which agent.
  #links = new Map();
  #entries = new Map();

  /** `open` starts the game of a link. */
  constructor(session, catalogue, open) {
    Object.assign(this, { session, catalogue, open });
    for (const id of ["games", "seed", "agent", "depth", "settings"]) this[id] = document.getElementById(id);
    const tab = (game) => make("button", { type: "button", onclick: () => this.#enter(game) }, game.title);
    this.games.append(...catalogue.games.map(tab));
    this.seed.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.seed.blur();
      const typed = this.seed.value.trim();
      this.seed.value = session.seed;
      if (/^\d+$/.test(typed) && typed < 2 ** 32) this.deal(typed);
      else tell(`The seed ${typed} is not a whole number from 0 to ${2 ** 32 - 1}.`);
    });
    this.settings.addEventListener("submit", (event) => {
      event.preventDefault();
      const fields = new URLSearchParams(session.game.fields);
      for (const [name, value] of new FormData(this.settings)) fields.set(name, value);
      document.activeElement.blur();
      open(`#${fields}&s=${session.seed}`);
    });
    this.agent.addEventListener("change", () => this.#pick(catalogue.agents[this.agent.value], true));
    this.depth.addEventListener("change", () => this.change({ depth: this.depth.value }));
    session.on("game", () => this.#showGame());
  }

  /** The catalogue's entry for the chosen agent. */
  get entry() {
    return this.catalogue.agents[this.session.agent?.agent];
  }

  /** Start a new game, on this seed or a random one. */
  deal(seed = crypto.getRandomValues(new Uint32Array(1))[0]) {
    return this.open(`#${this.session.game.fields}s=${seed}`);
  }

  /** Change the agent's `agent`, `depth` or `generation`. */
  change(fields) {
    const agent = { ...this.session.agent, ...fields };
    const name = agent.generation === null ? this.catalogue.agents[agent.agent].label : `generation ${agent.generation}`;
    this.session.choose(agent, name);
  }

  #agentsOf(game) {
    return this.catalogue.agents.filter((entry) => entry.game === game.name);
  }

  #enter(game) {
    this.#links.set(this.session.game.name, this.session.link);
    this.open(this.#links.get(game.name) ?? `#${this.#agentsOf(game)[0].fields ?? game.fields}s=${this.session.seed}`);
  }

  /** Before the first move, an agent that is picked by hand brings the settings that it knows. */
  #pick(entry, byHand = false) {
    const { session } = this;
    this.agent.value = entry.id;
    this.depth.replaceChildren(...entry.depths.map((depth) => make("option", { selected: depth === entry.depth }, depth)));
    this.depth.parentElement.hidden = !entry.depths.length;
    this.#entries.set(entry.game, entry);
    this.change({ agent: entry.id, depth: entry.depth, generation: null });
    if (byHand && entry.fields && entry.fields !== session.game.fields && !session.tree.moves.length) {
      this.open(`#${entry.fields}s=${session.seed}`);
    }
  }

  #showGame() {
    const { game, seed } = this.session;
    document.title = `${game.title} · evo`;
    this.seed.value = seed;
    this.catalogue.games.forEach(({ name }, index) => this.games.children[index].setAttribute("aria-pressed", name === game.name));
    const fields = Object.entries(game.settings).map(([name, { value }]) =>
      make("label", {}, name.replaceAll("_", " "), make("input", { name: `game.${name}`, value, inputmode: "decimal" })),
    );
    this.settings.replaceChildren(...fields, make("button", {}, "Start over"));
    this.settings.closest("details").hidden = !fields.length;
    if (this.entry?.game === game.name) return;

    const groups = Map.groupBy(this.#agentsOf(game), (entry) => entry.group);
    const option = (entry) => make("option", { value: entry.id }, entry.label);
    this.agent.replaceChildren(...[...groups].map(([label, entries]) => make("optgroup", { label }, ...entries.map(option))));
    this.#pick(this.#entries.get(game.name) ?? this.#agentsOf(game)[0]);
  }
}
