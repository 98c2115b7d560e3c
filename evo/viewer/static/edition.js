// Tells whether a link's settings fit an edition of a game, as `describe_edition` of evo/viewer/supply.py gives it.
import { text } from "./engine/python/text.js";
import site from "./site.js";

const PREFIX = "game.";
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const SHOWN = 40;

/** Return the fields of a link that name its game. Without `game`, it is the public app's, which has no others. */
export function gameFields(fields) {
  return fields.has("game") ? [...fields].filter(([key]) => key === "game" || key.startsWith(PREFIX)) : [];
}

export function isOf(edition, fields) {
  return fields.has("game") ? edition.json.name.toLowerCase() === fields.get("game").toLowerCase() : edition.json.fields === "";
}

/**
 * Return the edition with a link's settings, or throw an error that says why they do not fit.
 * `texts` then has every setting as a link writes it, and `live` those that the kit takes.
 */
export function fit(edition, fields) {
  const given = givenSettings(edition, fields);
  const [texts, live, json] = [{}, {}, structuredClone(edition.json)];
  for (const [name, setting] of Object.entries(edition.settings)) {
    const wanted = given.get(name) ?? setting.default;
    if (!setting.expected) {
      const isSame = wanted === setting.text || (NUMBER.test(wanted) && Number(wanted) === Number(setting.text));
      if (!isSame) throw new Error(`This site cannot play ${json.title} with that ${PREFIX}${name}. Open the link with python -m evo.watch.`);
      texts[name] = setting.text;
      if (site && json.settings[name]) json.settings[name].isFixed = true;
      continue;
    }
    const field = json.settings[name] ?? {}; // The page has no field for the noise of a game for two.
    const value = (field.value = readNumber(name, wanted, setting, field));
    live[name] = setting.isWhole ? BigInt(value) : value;
    texts[name] = text(live[name]);
    const start = `${PREFIX}${encodeURIComponent(name)}=`;
    json.fields = json.fields.split("&").map((pair) => (pair.startsWith(start) ? start + encodeURIComponent(texts[name]) : pair)).join("&");
  }
  return { ...edition, json, texts, live };
}

function givenSettings(edition, fields) {
  const [given, names] = [new Map(), Object.keys(edition.settings)];
  for (const [key, value] of gameFields(fields).filter(([key]) => key !== "game")) {
    const typed = key.slice(PREFIX.length);
    const name = names.includes(typed) ? typed : names.find((one) => one.toLowerCase() === typed.toLowerCase());
    if (name === undefined) throw new Error(`${key.slice(0, SHOWN)} is not a setting of ${edition.json.name}.`);
    if (given.has(name)) throw new Error(`${PREFIX}${name} is given in two letter cases. Write it as here.`);
    given.set(name, value);
  }
  return given;
}

function readNumber(name, typed, { isWhole, expected }, { low = -Infinity, above = -Infinity, high = Infinity }) {
  const word = typed.trim().replaceAll("_", "");
  const value = NUMBER.test(word) ? Number(word) : NaN;
  const isOfItsKind = isWhole ? Number.isSafeInteger(value) : Number.isFinite(value);
  if (isOfItsKind && value >= low && value > above && value <= high) return value;
  if (/^(null|none)$/i.test(word) && expected.endsWith("null")) throw new Error(`This site needs a number for ${PREFIX}${name}.`);
  throw new Error(`${PREFIX}${name}=${typed.slice(0, SHOWN)} is not valid. Give ${expected}.`);
}
