// Puts the live page together.
import { ask, oneAtATime } from "./api.js";
import { Autoplay } from "./autoplay.js";
import { Branches } from "./branches.js";
import { CoachPanel } from "./coach.js";
import { figure, make } from "./dom.js";
import { Hands } from "./hands.js";
import { listenToKeys } from "./keys.js";
import { Address } from "./link.js";
import { keepOnLeaving, recalled } from "./memory.js";
import { NetPanel } from "./net.js";
import { report, retract, tell } from "./notice.js";
import { Preview } from "./preview.js";
import { RunPanel } from "./run.js";
import { OUT_OF_REACH, server } from "./server.js";
import { Session } from "./session.js";
import { Setup } from "./setup.js";
import { Sides } from "./sides.js";
import site from "./site.js";
import { Stage } from "./stage.js";
import { forgetPlayers } from "./bundles.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";
import { Tree } from "./tree.js";

const CATALOGUE_MS = 2000;
const USUAL_HAND_SPEED = 8;

const element = (id) => document.getElementById(id);
const onClick = (id, listener) => element(id).addEventListener("click", listener);

const catalogue = await ask("catalogue").catch((error) => {
  report(error);
  throw error;
});
const before = recalled();
const session = new Session(catalogue.maxMoves);
session.on("agent", forgetPlayers); // Its genome may have been written again.
const address = new Address(() => session.link);

/** Open a link. `isNew` leaves the game before it in the browser's history. */
async function open(link, isNew = true) {
  try {
    tell((await session.open(link, () => isNew && address.keep())).join(" "));
  } catch (error) {
    if (!session.game) await session.open(setup.catalogue.start).catch(() => {});
    if (session.game) address.update();
    report(error);
  }
}

async function copy(link, remark = "") {
  try {
    await navigator.clipboard.writeText(link);
    tell(`The link is copied. ${remark}`, Boolean(remark));
  } catch {
    prompt(`Copy the link. ${remark}`, link);
  }
}

function toggle() {
  const wasMoving = hands.running;
  hands.rest();
  if (!wasMoving) autoplay.toggle();
}

const jump = (moves) => hands.after(() => session.seek(session.tree.cursor + moves));
const transport = new Transport(jump, toggle, "AI plays");
const autoplay = new Autoplay(session, transport);
const hands = new Hands(session, autoplay);
const setup = new Setup(session, catalogue, open, before.agent);
const sides = new Sides(session, setup, autoplay, before.sides);
const netPanel = new NetPanel(session);
const stage = new Stage(session, autoplay, hands, netPanel);
const preview = new Preview(session, element("preview"));
const timeline = new Timeline((position) => session.seek(position), (position, x) => preview.hover(position, x));
const branches = new Branches(session, element("branches"));
new CoachPanel(session, autoplay, () => session.seek(0));
const runPanel = new RunPanel(session, setup, autoplay);

element("stage").prepend(stage.board.element);
element("line").append(timeline.element);
element("line").after(transport.element);
element("values").append(stage.bars.element);
transport.buttons.append(element("replay"));
element("clock").append(hands.speed.element);
const button = (words, onclick, kind = "") => make("button", { type: "button", class: kind, onclick }, words);
stage.board.ending.append(button("Play again", () => setup.deal(), "primary"), button("Same seed", () => session.seek(0)));
hands.watchSwipes(stage.board.canvas);

let paced = null;
session.on("game", () => {
  const { name, pace, app, realTime } = session.game;
  if (name !== paced) {
    const usual = { ai: pace, hand: Math.min(pace, USUAL_HAND_SPEED) };
    const speeds = paced === null && before.speeds?.game === name ? before.speeds : usual;
    [paced, transport.speed, hands.speed.value] = [name, speeds.ai, speeds.hand];
  }
  Object.assign(element("copy-app"), { hidden: !app, textContent: `Copy for ${app?.name}` });
  element("clock").hidden = !realTime;
});
session.on("agent", () => (netPanel.element.hidden = !setup.entry.hasNet));
session.on("change", () => {
  timeline.show(session.tree, session.game.actions);
  element("replay").ariaDisabled = !session.tree.moves.length;
  transport.count(session.tree.cursor, session.tree.moves.length);
  address.update();
});

onClick("deal", () => setup.deal());
onClick("replay", () => autoplay.replay());
session.on("move", () => tell());
onClick("copy", () => copy(new URL(session.link, location).href));
onClick("copy-app", () => {
  const { name, url, most_moves: most } = session.game.app;
  const isTooLong = session.tree.moves.length > most;
  copy(url + session.link, isTooLong ? `But ${name} takes only ${figure(most)} moves, so it will not open there.` : "");
});
element("real-time").addEventListener("change", (event) => {
  hands.realTime = event.target.checked;
  hands.rest();
});
addEventListener("hashchange", (event) => {
  autoplay.stop();
  address.yield();
  open(new URL(event.newURL).hash || setup.catalogue.start, false);
});

const updateCatalogue = oneAtATime(async () => setup.update(await ask("catalogue")), () => {});
if (!site) setInterval(() => document.hidden || updateCatalogue(), CATALOGUE_MS);
server.addEventListener("back", () => {
  retract(OUT_OF_REACH);
  session.refresh();
});

hands.realTime = element("real-time").checked = before.realTime ?? true;
if (before.game) session.recall(before.game.link, Tree.fromRows(before.game.rows));
keepOnLeaving(() => {
  if (!session.game) return before;
  return {
    address: address.due,
    game: { link: session.linkTo(Infinity), rows: session.tree.toRows() },
    agent: { ...session.agent, generation: runPanel.pinned },
    speeds: { game: session.game.name, ai: transport.speed, hand: hands.speed.value },
    realTime: hands.realTime,
    sides: sides.kept,
  };
});

// A reload may take the address from before the last moves, so what the tab has kept comes first.
const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
await open((isReload && before.address) || location.hash || catalogue.start, false);
listenToKeys(hands, jump, {
  " ": toggle,
  n: () => setup.deal(),
  r: () => autoplay.replay(),
  b: () => branches.cycle(),
  escape: () => tell(),
  home: () => jump(-Infinity),
  end: () => jump(Infinity),
});
// A browser refuses this on a plain http host, or in some private windows. The site then needs its host.
if (site) navigator.serviceWorker?.register("offline.js").catch(() => {});
