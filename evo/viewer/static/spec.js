// Tells whether a link's settings fit the spec of a game, as `describe_spec` of evo/viewer/builder.py gives it.
import { text } from "./engine/python/text.js";
import site from "./site.js";

const PREFIX = "game.";
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const SHOWN = 40;

/** Return the fields of a link that name its game. Without `game`, it is the public app's, which has no others. */
export function gameFields(fields) {
  return fields.has("game") ? [...fields].filter(([key]) => key === "game" || key.startsWith(PREFIX)) : [];
}

export function isOf(spec, fields) {
  return fields.has("game") ? spec.json.name.toLowerCase() === fields.get("game").toLowerCase() : spec.json.fields === "";
}

/**
 * Return the spec with a link's settings, or throw an error that says why they do not fit.
 * `texts` then has every setting as a link writes it, and `live` those that the bundle takes.
 */
export function fit(spec, fields) {
  const given = givenSettings(spec, fields);
  const [texts, live, json] = [{}, {}, structuredClone(spec.json)];
  for (const [name, setting] of Object.entries(spec.settings)) {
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
  return { ...spec, json, texts, live };
}

function givenSettings(spec, fields) {
  const [given, names] = [new Map(), Object.keys(spec.settings)];
  for (const [key, value] of gameFields(fields).filter(([key]) => key !== "game")) {
    const typed = key.slice(PREFIX.length);
    const name = names.includes(typed) ? typed : names.find((one) => one.toLowerCase() === typed.toLowerCase());
    if (name === undefined) throw new Error(`${key.slice(0, SHOWN)} is not a setting of ${spec.json.name}.`);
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
