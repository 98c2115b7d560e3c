// A person's moves, by key, swipe or button.
import { report } from "./notice.js";
import { PERSON } from "./tree.js";

const SWIPE_PIXELS = 24;
const MOST_REAL_TIME_SPEED = 8;

export class Hands {
  /** Whether the game goes on by itself after a move, the same way until the next. */
  realTime = false;
  #queue = Promise.resolve();
  #waiting = 0;
  #timer = 0;
  #turns = [];

  constructor(session, autoplay) {
    Object.assign(this, { session, autoplay });
    for (const kind of ["game", "seek"]) session.on(kind, () => this.rest());
  }

  get running() {
    return this.#timer !== 0;
  }

  /** Go one way, from 0 for up, if a legal action leads there. A held key does not pile up moves. */
  go(way, held = false) {
    if (this.running) {
      if (!held) this.#turns.push(way);
      return;
    }
    if (!held || !this.#waiting) this.#move((at) => actionTo(way, at));
    if (this.realTime && this.session.game.realTime) {
      const speed = Math.min(this.autoplay.transport.speed, MOST_REAL_TIME_SPEED);
      this.#timer = setInterval(() => this.#waiting || this.#move((at) => this.#onward(at)), 1000 / speed);
      this.autoplay.transport.say("Pause");
    }
  }

  act(action) {
    this.#move((at) => (at.legal[action] ? action : -1));
  }

  rest() {
    if (this.running) this.autoplay.transport.say();
    clearInterval(this.#timer);
    this.#timer = 0;
    this.#turns = [];
  }

  /** Take swipes on an element. A finger that stays down can swipe again in another direction. */
  watchSwipes(element) {
    let from = null;
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      from = { x: event.clientX, y: event.clientY, way: null };
    });
    element.addEventListener("lostpointercapture", (event) => event.target === element && (from = null));
    element.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
      if (!from || Math.hypot(x - from.x, y - from.y) < SWIPE_PIXELS) return;
      const way = Math.abs(x - from.x) > Math.abs(y - from.y) ? (x > from.x ? 1 : 3) : y > from.y ? 2 : 0;
      if (way !== from.way) this.go(way);
      from = { x, y, way };
    });
  }

  /** Take the next turn that was asked for once it is possible, and until then go straight on. */
  #onward(at) {
    if (!at.legal.includes(true)) this.rest();
    while (this.#turns.length > 1 && actionTo(this.#turns[0], at) < 0) this.#turns.shift();
    const turns = actionTo(this.#turns[0], at) >= 0;
    return actionTo(turns ? this.#turns.shift() : this.session.tree.node.direction, at);
  }

  /** Moves wait in line, since each needs the position that the one before it leads to. */
  #move(pick) {
    const { tree } = this.session;
    this.autoplay.yield();
    this.#waiting++;
    this.#queue = this.#queue
      .then(async () => {
        const { node } = tree;
        const at = await this.session.position();
        const move = this.session.tree.node === node && !this.autoplay.running ? pick(at) : -1;
        if (move >= 0) this.session.play([{ move, direction: at.ways[move] }], PERSON);
      })
      .catch((error) => {
        this.rest();
        report(error);
      })
      .finally(() => this.#waiting--);
  }

  /** Do something once the moves before it are played. */
  after(task) {
    if (this.#waiting) this.#queue.then(task);
    else task();
  }
}

function actionTo(way, { ways, legal }) {
  return ways.findIndex((leadsTo, action) => leadsTo === way && legal[action]);
}
