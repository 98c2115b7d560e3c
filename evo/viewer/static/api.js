// Talks to the server.

const SLOW_MS = 900;
const slow = new Set();
let isOutOfReach = false;

export const OUT_OF_REACH = "The viewer's server cannot be reached. Start it again with python -m evo.watch. The address keeps your game.";
/** Sends "back" when the server answers again after it could not be reached. */
export const server = new EventTarget();

function showSlow() {
  document.getElementById("busy").hidden = !slow.size;
}

/** Return the server's answer, or throw an error with its message. */
export async function ask(question, fields = {}, signal = undefined) {
  let response;
  const timer = setTimeout(() => slow.add(timer) && showSlow(), SLOW_MS);
  try {
    response = await fetch(`api/${question}`, { method: "POST", body: JSON.stringify(fields), signal });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    isOutOfReach = true;
    throw new Error(OUT_OF_REACH);
  } finally {
    clearTimeout(timer);
    if (slow.delete(timer)) showSlow();
  }
  if (isOutOfReach) {
    isOutOfReach = false;
    server.dispatchEvent(new Event("back"));
  }
  if (response.status >= 500) throw new Error("The server failed. Its terminal says why.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * Wrap an async task that looks at the page's present state. Calls while it runs make it run once
 * more afterwards, so a slow answer never builds a queue. The task gets a signal, which the
 * wrapper's `drop` aborts when the answer is no longer wanted.
 */
export function oneAtATime(task, report) {
  let [running, again, control] = [false, false, null];
  const run = async () => {
    again = true;
    if (running) return;
    running = true;
    while (again) {
      again = false;
      control = new AbortController();
      await task(control.signal).catch((error) => error.name === "AbortError" || report(error));
    }
    running = false;
  };
  return Object.assign(run, { drop: () => control?.abort() });
}
