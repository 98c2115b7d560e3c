// Talks to the server.

/** Return the server's answer, or throw an error with its message. */
export async function ask(question, fields = {}, signal = undefined) {
  let response;
  try {
    response = await fetch(`api/${question}`, { method: "POST", body: JSON.stringify(fields), signal });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The viewer's server cannot be reached. Start it again with python -m evo.watch. The address keeps your game.");
  }
  if (response.status >= 500) throw new Error("The server failed. Its terminal says why.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * Wrap an async task that looks at the page's present state. Calls while it runs make it run once
 * more afterwards, so a slow answer never builds a queue.
 */
export function oneAtATime(task, report) {
  let [running, again] = [false, false];
  return async () => {
    again = true;
    if (running) return;
    running = true;
    while (again) {
      again = false;
      await task().catch(report);
    }
    running = false;
  };
}
