// Writes links in the format of games/links.py, and keeps the address up to date.

const QUIET_MS = 350; // Safari refuses more than 100 changes of the address in 30 seconds.

/** `game.fields` names the game, and may be empty. */
export function writeLink(game, seed, moves, cursor = moves.length) {
  let text = `#${game.fields}s=${seed}`;
  if (moves.length) {
    const bits = (Math.max(game.actions.length, 4) - 1).toString(2).length;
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

  constructor(current) {
    this.current = current;
    addEventListener("beforeunload", () => this.#stale && this.#write()); // A reload must have the last moves.
  }

  /** Write the current link now, or as soon as the browser allows. */
  update() {
    this.#stale = true;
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
  }

  #write() {
    this.#stale = false;
    history.replaceState(null, "", this.current());
  }
}
