// The keyboard. A control keeps its own keys if it was reached with Tab. After a click, they stay
// with the game.
import { WAYS } from "./dom.js";

const WAY_OF = { arrowup: 0, w: 0, arrowright: 1, d: 1, arrowdown: 2, s: 2, arrowleft: 3, a: 3 };

let byPointer = false;

/** `commands` maps further keys, in lower case, to functions. */
export function listenToKeys(hands, jump, commands) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || keeps(event.target, key)) return;
    if (event.shiftKey && ["arrowleft", "arrowright"].includes(key)) jump(key === "arrowleft" ? -1 : 1);
    else if (wayOf(key, hands) !== undefined) hands.press(wayOf(key, hands), event.repeat);
    else if (key in commands) event.repeat || hands.after(commands[key]);
    else return;
    event.preventDefault();
    if (byPointer || key === "escape") document.activeElement.blur();
  });

  document.addEventListener("keyup", (event) => hands.release(wayOf(event.key.toLowerCase(), hands)));
  addEventListener("blur", () => hands.releaseAll()); // A key that comes up elsewhere is not reported.

  document.addEventListener("pointerdown", (event) => {
    byPointer = true;
    if (event.target.matches("canvas")) document.activeElement.blur();
  });
  document.addEventListener("keydown", (event) => event.key === "Tab" && (byPointer = false), true);
}

/** An action that leads nowhere has the way that follows the four directions by its own number. */
function wayOf(key, hands) {
  const fire = hands.session.game?.actions.indexOf("fire") ?? -1;
  return key === "f" && fire >= 0 ? WAYS.length + fire : WAY_OF[key];
}

function keeps(control, key) {
  if (control.matches("input:not([type])")) return key !== "escape";
  if (byPointer || key === "escape") return false;
  if (control.matches("select")) return true;
  if (control.matches("[type=range]")) return key.startsWith("arrow") || key === "home" || key === "end";
  return key === " " && control.matches("button, summary, input");
}
