// Finds the bundles for a game, an agent and a coach: in the site's index, or else by asking the server.
import { fit, gameFields, isOf } from "./spec.js";
import { linkFields } from "./link.js";
import { askServer, server } from "./server.js";
import site from "./site.js";

let specs = site?.specs ?? [];
const [games, players, coaches] = [new Map(), new Map(), new Map()];

export function forgetPlayers() {
  players.clear();
}

/** Forget what the server has said. */
export function forgetAll() {
  if (!site) specs = [];
  for (const known of [games, players, coaches]) known.clear();
}
server.addEventListener("back", forgetAll);

function remembered(known, subject, find) {
  const key = JSON.stringify(subject);
  if (!known.has(key)) {
    known.set(key, find());
    known.get(key).catch(() => known.delete(key));
  }
  return known.get(key);
}

/** Return the game of a link's fields, as `fit` gives it. It has no `file` if the server must play it. */
export function findGame(fields) {
  return remembered(games, gameFields(fields), async () => {
    let refusal = null;
    for (const spec of specs.filter((one) => isOf(one, fields))) {
      try {
        return fit(spec, fields);
      } catch (error) {
        refusal ??= error;
      }
    }
    const names = () => site.catalogue.games.map(({ name }) => name).join(", ");
    if (site) throw refusal ?? new Error(`This site does not have the link's game. It has: ${names()}.`);
    const spec = await askServer("spec", { link: `#${new URLSearchParams(gameFields(fields))}` });
    specs.push(spec);
    return fit(spec, linkFields(spec.json.fields));
  });
}

const fits = ({ fixed }, game) => Object.entries(fixed).every(([name, text]) => game.texts[name] === text);

/** Return { file, genome } for an agent in a game. It has no `file` if the server must play it. */
export function findPlayer(game, { key, depth = null, generation = null, member = null }) {
  return remembered(players, [game.json.fields, key, depth, generation, member], async () => {
    if (!site) return askServer("player", { link: `#${game.json.fields}`, key, depth, generation, member });
    const { variants, genomes, members } = site.agents[key];
    const variant = variants.find((one) => fits(one, game));
    if (!variant) throw new Error("On this site, this agent cannot play with these game settings.");
    return { file: variant.files[depth ?? ""], genome: members[member] ?? genomes[generation] ?? variant.genome };
  });
}

export function findCoach(game) {
  return remembered(coaches, game.json.fields, async () => {
    if (!site) return askServer("coach", { link: `#${game.json.fields}` });
    if (!fits(game.coach, game)) throw new Error("On this site, the coach cannot judge with these game settings.");
    return game.coach;
  });
}
