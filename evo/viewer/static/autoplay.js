// Plays moves on the clock: the agent's, or those that the line already has.
import { ask } from "./api.js";
import { report } from "./notice.js";

const AHEAD_SECONDS = 0.5;

export class Autoplay {
  /** The agent's plan: { steps, alive, asking, abort }. Null unless the agent is playing. */
  #plan = null;
  #replayIsPaused = false;

  constructor(session, transport) {
    Object.assign(this, { session, transport });
    for (const kind of ["game", "seek"]) session.on(kind, () => this.#halt());
    session.on("agent", () => this.#plan && this.start());
  }

  get running() {
    return this.transport.running;
  }

  /** The agent's values at the cursor, if it has planned that far. */
  get values() {
    return this.#plan?.steps[0]?.values;
  }

  toggle() {
    if (!this.running) return this.#replayIsPaused ? this.replay() : this.start();
    const isReplay = !this.#plan;
    this.stop();
    this.#replayIsPaused = isReplay;
    if (isReplay) this.transport.say("Resume");
  }

  /** A person takes over. */
  yield() {
    if (this.#replayIsPaused) this.#halt();
    this.stop();
  }

  /** Let the agent play on from the cursor. */
  start() {
    this.#halt();
    const plan = (this.#plan = { steps: [], alive: true, asking: false, abort: new AbortController() });
    this.transport.start((due) => {
      const steps = plan.steps.splice(0, due);
      this.#play(steps, !plan.alive && !plan.steps.length);
      this.#think(plan);
      return steps.length;
    });
  }

  /** Go along the line as it is. From its end, that begins at its start. */
  replay() {
    const { tree } = this.session;
    this.session.seek(tree.cursor < tree.moves.length ? tree.cursor : 0);
    this.transport.start((due) => {
      const steps = tree.nodes.slice(tree.cursor + 1, tree.cursor + 1 + due);
      this.#play(steps, tree.cursor + due >= tree.moves.length);
      return steps.length;
    });
  }

  stop() {
    if (!this.running) return;
    this.#halt();
    this.session.dispatchEvent(new Event("change"));
  }

  #halt() {
    this.#plan?.abort.abort();
    this.#plan = null;
    this.#replayIsPaused = false;
    this.transport.stop();
  }

  #play(steps, areLast) {
    try {
      if (steps.length) this.session.play(steps, this.#plan && this.session.agentName);
      if (areLast) this.stop();
    } catch (error) {
      this.stop();
      report(error);
    }
  }

  async #think(plan) {
    const count = Math.ceil(this.transport.speed * AHEAD_SECONDS) + 1;
    if (plan !== this.#plan || plan.asking || !plan.alive || plan.steps.length >= count) return;
    plan.asking = true;
    try {
      const link = this.session.linkTo(undefined, plan.steps.map((step) => step.move));
      const { steps, alive } = await ask("play", { link, count, ...this.session.agent }, plan.abort.signal);
      plan.steps.push(...steps);
      Object.assign(plan, { alive, asking: false });
    } catch (error) {
      if (plan !== this.#plan) return;
      this.stop();
      report(error);
    }
  }
}
