// A button for each other line that leaves the one on show.
import { figure, make, signOf, WAYS } from "./dom.js";
import { Tree } from "./tree.js";

export class Branches {
  #listed = [];

  constructor(session, element) {
    Object.assign(this, { session, element });
    session.on("change", () => this.#show());
  }

  /** Go over to the next line at the last branch point up to the cursor. */
  cycle() {
    const { forks, cursor, nodes } = this.session.tree;
    const fork = forks.findLast((position) => position < cursor) ?? forks[0];
    if (fork === undefined) return;
    const { children, next } = nodes[fork];
    this.session.enter(fork, children[(children.indexOf(next) + 1) % children.length]);
  }

  #show() {
    const { forks, nodes } = this.session.tree;
    const others = forks.flatMap((fork) =>
      nodes[fork].children.filter((child) => child !== nodes[fork].next).map((child) => ({ fork, child })),
    );
    const isSame = (other, index) => other.child === this.#listed[index].child;
    if (others.length === this.#listed.length && others.every(isSame)) return;
    this.#listed = others;
    this.element.hidden = !others.length;
    const hadFocus = this.element.querySelector(":focus-visible");
    this.element.replaceChildren(make("span", {}, "◆ Other lines"), ...others.map((other) => this.#button(other)));
    if (hadFocus) this.element.querySelector("button")?.focus();
  }

  #button({ fork, child }) {
    const { length, by } = Tree.describe(child);
    const words = `${signOf(child.direction, this.session.game.actions)} at move ${figure(fork + 1)}, ${figure(length)} long${by ? ` · ${by}` : ""}`;
    const title = `Go back to the line that plays ${WAYS[child.direction] ?? "another move"} there`;
    return make("button", { type: "button", title, onclick: () => this.session.enter(fork, child) }, words);
  }
}
