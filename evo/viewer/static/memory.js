// What a tab keeps over a reload. The address has only the line on show, and may lag behind it.

const KEY = "evo viewer 1";

/** Return what was kept, or an empty object. */
export function recalled() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  } catch {
    return {}; // The browser allows no storage.
  }
}

/** Keep what `describe` returns when the page is left. Its `game` goes first if there is no room. */
export function keepOnLeaving(describe) {
  addEventListener("pagehide", () => {
    const all = describe();
    for (const kept of [all, { ...all, game: null }]) {
      try {
        return sessionStorage.setItem(KEY, JSON.stringify(kept));
      } catch {
        continue;
      }
    }
  });
}
