// The grade of the last move, and the debrief of a game.
import { ask, oneAtATime } from "./api.js";
import { figure, make } from "./dom.js";

const SIGNS = { best: "★", good: "✓", ok: "~", mistake: "?", blunder: "??" };

export class CoachPanel {
  #debriefed = null;

  constructor(session, autoplay, retry, report) {
    Object.assign(this, { session, autoplay, retry });
    for (const id of ["coach", "verdict", "debrief"]) this[id] = document.getElementById(id);
    const debrief = oneAtATime(() => this.#showDebrief(), report);
    const judge = oneAtATime(async () => (await this.#showVerdict()) && void debrief(), report);
    document.getElementById("ask-debrief").addEventListener("click", debrief);
    session.on("game", () => {
      this.coach.hidden = !session.game.hasCoach;
      this.debrief.replaceChildren();
    });
    session.on("change", () => session.game.hasCoach && judge());
  }

  /** Return whether the game has just come to its end. */
  async #showVerdict() {
    const { node, cursor } = this.session.tree;
    if (!this.session.game.hasCoach) return false;
    if (!cursor || (this.autoplay.running && this.autoplay.transport.speed > 10)) {
      this.verdict.replaceChildren(make("span", { class: "quiet" }, cursor ? "Pause for a grade." : "Each move gets a grade here."));
      return false;
    }
    const [{ verdict }, at] = await Promise.all([ask("verdict", { link: this.session.linkTo() }), this.session.position()]);
    const badge = make("b", { class: `grade ${verdict.grade}` }, `${SIGNS[verdict.grade]} ${verdict.grade}`);
    this.verdict.replaceChildren(badge, make("span", {}, ` Move ${figure(cursor)}. ${verdict.note}`));
    return !at.legal.includes(true) && this.#debriefed !== node && node === this.session.tree.node;
  }

  /** If a person played any of the moves, only those count. */
  async #showDebrief() {
    const { tree } = this.session;
    const only = tree.nodes.slice(1, tree.cursor + 1).flatMap((node, number) => (node.byHand ? [number] : []));
    this.#debriefed = tree.node;
    this.debrief.replaceChildren(make("p", { class: "quiet" }, "Going through the moves…"));
    const { moves, accuracy, counts, streak, worst } = await ask("debrief", { link: this.session.linkTo(), only });
    if (tree !== this.session.tree) return;
    if (!moves) return this.debrief.replaceChildren(make("p", { class: "quiet" }, "Play a move first."));
    const fact = (value, name) => make("div", {}, make("b", {}, value), make("span", {}, name));
    const button = (words, onclick) => make("button", { type: "button", onclick }, words);
    const facts = [fact(`${Math.floor(100 * accuracy)}%`, "accuracy"), fact(figure(counts.mistake), "mistakes")];
    facts.push(fact(figure(counts.blunder), "blunders"), fact(figure(streak), "good in a row"));
    const whose = `Over ${only.length ? "your" : "all"} ${figure(moves)} move${moves > 1 ? "s" : ""}.`;
    this.debrief.replaceChildren(
      make("div", { class: "facts" }, ...facts),
      make("p", {}, worst ? `${whose} The worst was move ${figure(worst.number)} (${worst.grade}). ${worst.note}` : whose),
      make(
        "div",
        { class: "row" },
        worst ? button("Back to the worst move", () => this.session.seek(worst.number - 1)) : "",
        button("Retry this seed", this.retry),
      ),
    );
  }
}
