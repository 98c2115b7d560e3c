// Reads and writes links in the format of games/core/links.py, and keeps the address up to date.

const SEEDS = 2 ** 32;
const SHOWN = 40; // An error shows this many characters of a bad seed.
const PUNCTUATION = /[.,;:!?)\]}>'"`*…»’”]+$/u; // What a sentence may put straight after a link.
const QUIET_MS = 350; // Safari refuses more than 100 changes of the address in 30 seconds.

const bitsFor = (actions) => (Math.max(actions, 4) - 1).toString(2).length;
const integer = (text) => (/^-?[0-9]+$/.test(text) ? Number(text) : null);

/** Write a count as the messages of the Python side do, in any locale. */
export const counted = (count) => count.toLocaleString("en-US");

/** Return the keys and values of a whole URL or its hash. Of a repeated key, the first counts. */
export function linkFields(text) {
  const pairs = [...new URLSearchParams(text.trim().replace(/^[^#]*#/, ""))];
  const last = pairs.at(-1);
  if (["s", "m", "p"].includes(last?.[0])) last[1] = last[1].replace(PUNCTUATION, "");
  return new Map(pairs.reverse());
}

/** Return { seed, moves, cursor, problems }. Malformed moves are dropped, and a bad seed is an error. */
export function readLink(fields, actions) {
  if (!fields.has("s")) throw new Error("The link has no seed. It should end like #s=42&m=df0P.a");
  const [given, problems] = [fields.get("s"), []];
  const seed = integer(given);
  if (seed === null || given.startsWith("-") || seed >= SEEDS) {
    throw new Error(`The link's seed s=${given.slice(0, SHOWN)} is not a whole number below ${SEEDS}.`);
  }
  let moves = new Int32Array();
  try {
    if (fields.has("m")) moves = decodeMoves(fields.get("m"), bitsFor(actions));
  } catch (error) {
    problems.push(`The link's moves were dropped: ${error.message}.`);
  }
  const cursor = Math.min(Math.max(integer(fields.get("p") ?? "") ?? Infinity, 0), moves.length);
  return { seed, moves, cursor, problems };
}

function decodeMoves(text, bits) {
  const dot = text.lastIndexOf(".");
  const [payload, length] = [text.slice(0, dot), text.slice(dot + 1)];
  if (dot < 0 || !/^[0-9a-z]{1,4}$/.test(length)) throw new Error("m must end in a dot and their number, as 1 to 4 of 0-9 and a-z");
  const stray = payload.match(/[^A-Za-z0-9_-]/u);
  if (stray) throw new Error(`m holds '${stray[0]}', which is not base64url`);
  const moves = new Int32Array(parseInt(length, 36));
  const needed = Math.ceil((4 * Math.ceil((moves.length * bits) / 8)) / 3); // Base64 takes 4 characters for 3 bytes.
  if (payload.length !== needed) {
    throw new Error(`${counted(moves.length)} moves take ${counted(needed)} characters, and m has ${counted(payload.length)}`);
  }
  const bytes = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
  for (let index = 0, place = 0; index < moves.length; index++) {
    for (let bit = 0; bit < bits; bit++, place++) moves[index] |= ((bytes.charCodeAt(place >> 3) >> (place & 7)) & 1) << bit;
  }
  return moves;
}

/** `game.fields` names the game, and may be empty. */
export function writeLink(game, seed, moves, cursor = moves.length) {
  let text = `#${game.fields}s=${seed}`;
  if (moves.length) {
    const bits = bitsFor(game.actions.length);
    const bytes = new Uint8Array(Math.ceil((moves.length * bits) / 8));
    for (let index = 0; index < moves.length; index++) {
      const place = index * bits;
      for (let rest = moves[index] << (place & 7), byte = place >> 3; rest; rest >>= 8) bytes[byte++] |= rest;
    }
    let signs = "";
    for (let first = 0; first < bytes.length; first += 4096) signs += String.fromCharCode(...bytes.subarray(first, first + 4096));
    const payload = btoa(signs);
    text += `&m=${payload.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}.${moves.length.toString(36)}`;
  }
  return cursor === moves.length ? text : `${text}&p=${cursor}`;
}

export class Address {
  #timer = 0;
  #stale = false;
  #yielded = false;

  constructor(current) {
    this.current = current;
    addEventListener("beforeunload", () => this.#stale && this.#write()); // Back must find the last moves.
  }

  /** The link that the address has, or will have in a moment. It is null if the user has put in another. */
  get due() {
    return this.#yielded ? null : this.current();
  }

  /** Write the current link now, or as soon as the browser allows. */
  update() {
    this.#stale = true;
    this.#yielded = false;
    if (this.#timer) return;
    this.#write();
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      if (this.#stale) this.update();
    }, QUIET_MS);
  }

  /** Leave the current game in the browser's history, so that Back returns to it. */
  keep() {
    this.#write();
    history.pushState(null, "", location.hash);
  }

  /** The user has put in another address, which no late update may overwrite. */
  yield() {
    this.#stale = false;
    this.#yielded = true;
  }

  #write() {
    this.#stale = false;
    history.replaceState(null, "", this.current());
  }
}
