// Keeps the board, the bars and the hint in step with the cursor.
import { ask, oneAtATime } from "./api.js";
import { Bars, bestAction } from "./bars.js";
import { Board } from "./board.js";
import { make } from "./dom.js";
import { report } from "./notice.js";
import { withShapes } from "./recording.js";

const MOVE_MS = 160;
const FASTEST_ANIMATED = 15;
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

export class Stage {
  #shown = { node: null, ways: [], legal: [], areas: [] };
  #advice = { node: null, agent: null, values: null };

  constructor(session, autoplay, hands, netPanel) {
    Object.assign(this, { session, autoplay, hands, netPanel });
    this.board = new Board();
    this.board.onClick((x, y) => this.#shown.areas.some(Boolean) && hands.point(x, y));
    this.bars = new Bars((action) => hands.act(action));
    this.hints = document.getElementById("hints");
    this.caveats = document.getElementById("caveats");
    const draw = oneAtATime(() => this.#draw(), report);
    const advise = oneAtATime((signal) => this.#advise(signal), (error) => this.#showCaveats([error.message]));
    session.on("agent", () => {
      advise.drop();
      this.#showCaveats([]);
    });
    session.on("change", () => {
      this.#showValues();
      draw();
      advise();
    });
    this.hints.addEventListener("change", () => this.#showValues());
    netPanel.element.addEventListener("toggle", advise);
  }

  async #draw() {
    const { node, cursor, nodes } = this.session.tree;
    if (node === this.#shown.node) return;
    const speed = this.hands.running ? this.hands.speed.value : this.autoplay.transport.speed;
    const isPaced = this.autoplay.running || this.hands.running;
    const glides = nodes[cursor - 1] === this.#shown.node && !STILL.matches && !(isPaced && speed > FASTEST_ANIMATED);
    const at = await this.session.position(glides);
    const sprites = glides ? at.motion.map((sprite) => withShapes(sprite, at.shapes)) : [];
    this.board.show(withShapes(at.frame, at.shapes), sprites, isPaced ? Math.min(1000 / speed, 1.5 * MOVE_MS) : MOVE_MS);
    this.board.element.dataset.move = cursor;
    this.#shown = { ...at, node };
    this.board.ending.hidden = at.legal.includes(true);
    this.autoplay.transport.button.ariaDisabled = this.board.ending.hidden ? null : true;
    this.#showValues();
    if (this.hands.realTime && this.session.game.realTime && (this.hands.running || !cursor)) this.session.foresee().catch(() => {});
  }

  async #advise(signal) {
    await this.session.rested();
    const { agent, tree } = this.session;
    const [{ node }, net] = [tree, this.netPanel.isOpen];
    if (this.autoplay.running && !net && agent === this.#advice.agent) return; // The plan has the values.
    const { values, caveats, net: inside } = await ask("advice", { link: this.session.linkTo(), net, ...agent }, signal);
    if (agent !== this.session.agent) return;
    this.#advice = { node, agent, values };
    this.#showCaveats(caveats);
    this.#showValues();
    if (net) this.netPanel.show(inside);
  }

  #showValues() {
    const { agent, game, tree } = this.session;
    const isCurrent = this.#advice.node === tree.node && this.#advice.agent === agent;
    const values = this.autoplay.values ?? (isCurrent ? this.#advice.values : null);
    const isDrawn = this.#shown.node === tree.node;
    // Until the board has caught up, the old bars stay: they belong to the old picture.
    const legal = isDrawn || !values ? this.#shown.legal : values.map((value) => value !== null);
    if (isDrawn || this.autoplay.running) this.bars.show(game.actions, this.#shown.ways, values, legal);
    const hints = values && isDrawn && this.hints.checked && !this.autoplay.running;
    const best = hints ? bestAction(values) : -1;
    this.board.point(this.#shown.ways[best]);
    this.board.outline(this.#shown.areas[best]);
  }

  #showCaveats(caveats) {
    this.caveats.replaceChildren(...caveats.map((caveat) => make("p", {}, caveat)));
  }
}
