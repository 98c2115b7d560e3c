// The controls that choose the game, its settings, the seed and the agent.
import { make } from "./dom.js";

export class Setup {
  /** `open` starts the game of a link. */
  constructor(session, catalogue, open) {
    Object.assign(this, { session, catalogue, open });
    for (const id of ["games", "seed", "agent", "depth", "settings"]) this[id] = document.getElementById(id);
    const tab = (game) => make("button", { type: "button", onclick: () => this.#enter(game) }, game.title);
    this.games.append(...catalogue.games.map(tab));
    this.seed.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.seed.blur();
      this.deal(encodeURIComponent(this.seed.value.trim()));
    });
    this.settings.addEventListener("submit", (event) => {
      event.preventDefault();
      const fields = new URLSearchParams(session.game.fields);
      for (const [name, value] of new FormData(this.settings)) fields.set(name, value);
      document.activeElement.blur();
      open(`#${fields}&s=${session.seed}`);
    });
    this.agent.addEventListener("change", () => this.#pick(catalogue.agents[this.agent.value], true));
    this.depth.addEventListener("change", () => session.choose({ ...session.agent, depth: this.depth.value }));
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

  #agentsOf(game) {
    return this.catalogue.agents.filter((entry) => entry.game === game.name);
  }

  #enter(game) {
    if (game.name === this.session.game.name) return;
    this.open(`#${this.#agentsOf(game)[0].fields ?? game.fields}s=${this.session.seed}`);
  }

  /** Before the first move, an agent that is picked by hand brings the settings that it knows. */
  #pick(entry, byHand = false) {
    const { session } = this;
    this.agent.value = entry.id;
    this.depth.replaceChildren(...entry.depths.map((depth) => make("option", { selected: depth === entry.depth }, depth)));
    this.depth.parentElement.hidden = !entry.depths.length;
    session.choose({ agent: entry.id, depth: entry.depth, generation: null });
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
    this.#pick(this.#agentsOf(game)[0]);
  }
}
