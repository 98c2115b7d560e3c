// A run's curves, the slider over its champions, and its members.
import { ask, oneAtATime } from "./api.js";
import { figure, makeSvg } from "./dom.js";
import { drawMembers, markMember } from "./members.js";

const POLL_MS = 1500;
const SETTLE_MS = 300; // Arrow keys pass over champions without each starting a game.
const PLOT = { left: 46, right: 352, top: 8, bottom: 130 };

export class RunPanel {
  #run = null;
  #key = null;
  #stamp = null; // That of the champion which plays.
  #follows = true; // Whether the newest champion is wanted, and no earlier one.
  #drawn = null; // The members on show, as text.

  constructor(session, setup, autoplay) {
    Object.assign(this, { session, setup, autoplay });
    const ids = { panel: "run", chart: "curves", slider: "generation", champion: "champion", status: "run-status" };
    Object.assign(ids, { choice: "choice", choiceTitle: "choice-title", members: "members", member: "member" });
    for (const [name, id] of Object.entries(ids)) this[name] = document.getElementById(id);
    const poll = oneAtATime(() => this.#poll(), (error) => (this.status.textContent = error.message));
    setInterval(() => document.hidden || poll(), POLL_MS);
    session.on("agent", () => {
      // An agent without a generation has been picked anew, also if its run is the one on show.
      if (session.agent.key === this.#key && session.agent.generation !== null) return;
      this.#clear();
      poll();
    });
    this.slider.addEventListener("input", () => {
      this.#follows = this.slider.value === this.slider.max;
      this.#show();
    });
    let timer = 0;
    const play = () => {
      if (!this.#run) return;
      session.seek(0);
      if (session.agent.member !== null) setup.change({ member: null });
      this.#choose();
      this.#show();
      this.#showMembers();
      autoplay.start();
    };
    this.slider.addEventListener("change", () => {
      clearTimeout(timer);
      timer = setTimeout(play, SETTLE_MS);
    });
  }

  get #chosen() {
    return this.#run.champions[this.slider.value];
  }

  /** The generation that a reload should come back to, or null for the newest. */
  get pinned() {
    return this.#follows ? null : this.session.agent.generation;
  }

  /** Show nothing of the agent before, while the new one's run is asked for. */
  #clear() {
    const { key, generation } = this.session.agent;
    [this.#run, this.#key, this.#stamp, this.#follows] = [null, key, null, generation === null];
    this.panel.hidden = !this.setup.entry.isRun;
    this.slider.disabled = true;
    [this.choice.hidden, this.#drawn] = [true, null];
    for (const part of [this.chart, this.champion, this.status]) part.replaceChildren();
  }

  async #poll() {
    if (this.panel.hidden) return;
    const key = this.#key;
    const run = await ask("run", { key });
    if (key !== this.#key) return;
    const playing = this.session.agent.generation;
    const onSlider = this.#run ? this.#chosen?.generation : playing;
    const place = run.champions.findIndex(({ generation }) => generation === onSlider);
    const isGone = place < 0; // None has been chosen yet, or the run has been made again.
    if (isGone) this.#follows = true;
    // A newer champion waits while the AI is in the middle of a game.
    const movesOn = isGone || (this.#follows && !this.autoplay.running);
    const isBeingDragged = this.#stamp !== null && onSlider !== playing;
    this.#run = run;
    this.slider.disabled = false;
    this.slider.max = Math.max(run.champions.length - 1, 0);
    this.slider.value = movesOn ? this.slider.max : place;
    if (movesOn || !isBeingDragged) this.#choose();
    this.#show();
    this.#showMembers();
  }

  #showMembers() {
    const { choice } = this.#run;
    const drawn = JSON.stringify(choice);
    const isMadeAgain = this.#drawn !== null && drawn !== this.#drawn;
    if (this.session.agent.member !== null && (isMadeAgain || !choice?.members[this.session.agent.member])) this.setup.change({ member: null });
    if (choice && drawn !== this.#drawn) drawMembers(this.members, choice, (member) => this.#playMember(member));
    [this.choice.hidden, this.#drawn] = [!choice, drawn];
    if (!choice) return;
    const { member } = this.session.agent;
    markMember(this.members, member);
    this.choiceTitle.textContent = choice.title;
    this.member.textContent = member === null ? "Click a member to play it." : choice.members[member].words;
    if (member !== null) this.champion.textContent = "Move the slider to go back to a champion.";
  }

  #playMember(member) {
    this.session.seek(0);
    this.setup.change({ member });
    this.#showMembers();
    this.autoplay.start();
  }

  #choose() {
    const { generation = null, stamp = "" } = this.#chosen ?? {};
    const isRewritten = this.#stamp !== null && stamp !== this.#stamp;
    this.#stamp = stamp;
    if (generation !== this.session.agent.generation || isRewritten) this.setup.change({ generation });
  }

  #show() {
    const [{ curves, generations, test, isFinished }, chosen] = [this.#run, this.#chosen];
    const interval = test?.low == null ? "" : ` (95% interval ${figure(test.low)} to ${figure(test.high)})`;
    const state = test ? `Test score ${figure(test.score)}${interval}.` : isFinished ? "Not tested." : "Not finished.";
    this.status.textContent = `${figure(generations)} generation${generations === 1 ? "" : "s"}. ${state}`;
    const score = chosen?.score == null ? "" : `: ${figure(chosen.score)} on validation`;
    this.champion.textContent = chosen ? `Generation ${figure(chosen.generation)}${score}` : "";
    this.slider.setAttribute("aria-valuetext", this.champion.textContent);

    const scores = Object.values(curves).flatMap((points) => points.map(([, value]) => value));
    const ticks = roundTicks(Math.min(0, ...scores), Math.max(0, ...scores));
    const last = Math.max(generations - 1, 1);
    const x = (generation) => PLOT.left + (Math.min(generation, last) / last) * (PLOT.right - PLOT.left);
    const y = (value) => PLOT.bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (PLOT.bottom - PLOT.top);
    const label = (across, down, words, anchor) => makeSvg("text", { x: across, y: down, "text-anchor": anchor }, words);
    const marks = ticks.flatMap((tick) => [
      makeSvg("path", { class: "grid", d: `M${PLOT.left} ${y(tick)}H${PLOT.right}` }),
      label(PLOT.left - 5, y(tick) + 3.5, figure(tick), "end"),
    ]);
    marks.push(label(x(0), 144, "0", "start"), label(x(last / 2), 144, "generation", "middle"), label(x(last), 144, figure(last), "end"));
    Object.entries(curves).forEach(([name, points], index) => {
      const path = points.map(([generation, value]) => `${x(generation)},${y(value)}`).join(" ");
      const key = 8 + 125 * index;
      marks.push(makeSvg("polyline", { class: `curve${index}`, points: path }), label(key + 22, 163, name, "start"));
      marks.push(makeSvg("polyline", { class: `curve${index}`, points: `${key},159.5 ${key + 17},159.5` }));
    });
    if (chosen) marks.push(makeSvg("path", { class: "chosen", d: `M${x(chosen.generation)} ${PLOT.top}V${PLOT.bottom}` }));
    this.chart.replaceChildren(...marks);
  }
}

/** Return a few round numbers that span a range. */
function roundTicks(low, high) {
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}
