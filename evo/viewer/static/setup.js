// The controls that choose the game, its settings, the seed and the agent.
import { make } from "./dom.js";
import { retract, tell } from "./notice.js";
import { PERSON } from "./tree.js";

const LONGEST_SHORT_NAME = 28; // The list may cut a longer one, so that is also written out below it.

export class Setup {
  // For each game, where it was left and with which agent.
  #links = new Map();
  #keys = new Map();
  #listed = ""; // The agents in the list.
  #lost = null; // The entry that was playing when it went, until another is picked by hand.

  /** `open` starts the game of a link. `recalled` is the agent that played before a reload. */
  constructor(session, catalogue, open, recalled) {
    Object.assign(this, { session, catalogue, open, recalled });
    for (const id of ["games", "family", "seed", "agent", "depth", "settings"]) this[id] = document.getElementById(id);
    this.fullName = document.getElementById("full-name");
    this.ownSettings = document.getElementById("own-settings");
    this.ownSettings.querySelector("button").addEventListener("click", () => this.#openOwnSettings());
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
    this.family.addEventListener("change", () => {
      const id = this.family.value;
      const fields = new URLSearchParams(session.game.fields);
      fields.set("game.id", id);
      open(`#${this.#agentsOf({ ...session.game, id })[0].fields ?? `${fields}&`}s=${session.seed}`);
    });
    this.agent.addEventListener("change", () => {
      this.#lost = null;
      this.#pickWithSettings(this.#find(this.agent.value));
    });
    this.depth.addEventListener("change", () => this.change({ depth: this.depth.value }));
    session.on("game", () => this.#showGame());
  }

  /** The catalogue's entry for the chosen agent. */
  get entry() {
    return this.#find(this.session.agent?.key);
  }

  /** Take a newer catalogue, in which runs may have come, changed or gone. */
  async update(catalogue) {
    if (JSON.stringify(catalogue) === JSON.stringify(this.catalogue)) return;
    const before = this.entry;
    this.catalogue = catalogue;
    if (!this.session.game) return;
    const agents = this.#agentsOf(this.session.game);
    if (!agents.length) return this.open(catalogue.start);
    this.#showChoices();
    const [returned, current] = [this.#lost, before].map((entry) => agents.find(({ key }) => key === entry?.key));
    if (returned) {
      retract(noLonger(this.#lost));
      this.#lost = null;
      await this.#pickWithSettings(returned);
    } else if (!current) {
      this.#lost ??= before;
      await this.#pickWithSettings(agents[0]); // A new game would clear the message, so it comes first.
      tell(noLonger(before));
    } else if (!areAlike(current, before)) {
      await this.#pickWithSettings(current);
    }
  }

  /** Start a new game, on this seed or a random one. */
  deal(seed = crypto.getRandomValues(new Uint32Array(1))[0]) {
    return this.open(`#${this.session.game.fields}s=${seed}`);
  }

  /** Change the agent's `key`, `depth`, `generation` or `member`. */
  change(fields) {
    const agent = { ...this.session.agent, ...fields };
    let name = agent.generation === null ? this.#find(agent.key).label : `generation ${agent.generation}`;
    if (agent.member !== null) name = `member ${agent.member}`;
    this.session.choose(agent, name);
  }

  #find(key) {
    return this.catalogue.agents.find((entry) => entry.key === key);
  }

  /** In a family of games, an agent without an `id` plays them all. */
  #agentsOf(game) {
    return this.catalogue.agents.filter((entry) => entry.game === game.name && [null, game.id].includes(entry.id));
  }

  #enter(game) {
    this.#links.set(this.session.game.name, this.session.link);
    this.open(this.#links.get(game.name) ?? `#${this.#agentsOf(game)[0].fields ?? game.fields}s=${this.session.seed}`);
  }

  /** An agent brings the settings that it knows, unless that would end a person's game or a link's. */
  async #pickWithSettings(entry) {
    this.#pick(entry);
    const isOnlyAis = this.session.tree.nodes.slice(1).every(({ by }) => by && by !== PERSON);
    if (isOnlyAis && !this.ownSettings.hidden) await this.#openOwnSettings();
  }

  #pick(entry, { depth = entry.depth, generation = null, member = null } = {}) {
    this.agent.value = entry.key;
    this.depth.replaceChildren(...entry.depths.map((one) => make("option", { selected: one === depth }, one)));
    this.depth.parentElement.hidden = !entry.depths.length;
    this.#keys.set(entry.game, entry.key);
    this.change({ key: entry.key, depth, generation, member });
    this.#describeAgent();
  }

  #openOwnSettings() {
    return this.open(`#${this.entry.fields}s=${this.session.seed}`);
  }

  #describeAgent() {
    const { label, fields } = this.entry;
    this.ownSettings.hidden = fields === null || fields === this.session.game.fields;
    this.fullName.textContent = label.length > LONGEST_SHORT_NAME ? label.replaceAll(",", ", ") : "";
  }

  /** List the games, and the agents of the one on show. */
  #showChoices() {
    const { game, agent } = this.session;
    const tab = (one) => make("button", { type: "button", onclick: () => this.#enter(one) }, one.title);
    const titles = this.catalogue.games.map(({ title }) => title);
    if (titles.join() !== [...this.games.children].map((button) => button.textContent).join()) {
      this.games.replaceChildren(...this.catalogue.games.map(tab));
    }
    this.catalogue.games.forEach(({ name }, index) => this.games.children[index].setAttribute("aria-pressed", name === game.name));
    const groups = Map.groupBy(this.#agentsOf(game), (entry) => entry.group);
    const option = (entry) => make("option", { value: entry.key, selected: entry.key === agent?.key }, entry.label);
    const listed = JSON.stringify(this.#agentsOf(game).map(({ key, label, group }) => [key, label, group]));
    if (listed === this.#listed) return; // Filling the list again would close it, if it is open.
    this.#listed = listed;
    this.agent.replaceChildren(...[...groups].map(([label, entries]) => make("optgroup", { label }, ...entries.map(option))));
  }

  #showGame() {
    const { game, seed } = this.session;
    document.title = `${game.title} · evo`;
    this.seed.value = seed;
    const fields = Object.entries(game.settings).map(([name, { value, isFixed = false }]) =>
      make("label", {}, name.replaceAll("_", " "), make("input", { name: `game.${name}`, value, inputmode: "decimal", disabled: isFixed })),
    );
    this.settings.replaceChildren(...fields, make("button", {}, "Start over"));
    this.settings.closest("details").hidden = !fields.length;
    this.family.replaceChildren(...game.ids.map((id) => make("option", { value: id, selected: id === game.id }, id.replaceAll("_", " "))));
    this.family.parentElement.hidden = !game.ids.length;
    this.#showChoices();
    const agents = this.#agentsOf(game);
    if (agents.includes(this.entry)) return this.#describeAgent();

    const before = agents.find(({ key }) => key === this.recalled?.key);
    if (before) this.#pick(before, this.recalled);
    else this.#pick(agents.find(({ key }) => key === this.#keys.get(game.name)) ?? agents[0]);
    this.recalled = null;
  }
}

function noLonger(entry) {
  return `The viewer no longer has ${entry.label}.`;
}

function areAlike(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}
