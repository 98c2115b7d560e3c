// The keyboard. A control that has the focus keeps its own keys.

const WAY_OF = { arrowup: 0, w: 0, arrowright: 1, d: 1, arrowdown: 2, s: 2, arrowleft: 3, a: 3 };

/** `commands` maps further keys, in lower case, to functions. */
export function listenToKeys(hands, jump, commands) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || keeps(event.target, key)) return;
    if (event.shiftKey && ["arrowleft", "arrowright"].includes(key)) jump(key === "arrowleft" ? -1 : 1);
    else if (key in WAY_OF) hands.go(WAY_OF[key], event.repeat);
    else if (key in commands) event.repeat || hands.after(commands[key]);
    else return;
    event.preventDefault();
  });

  // After a click, the keys go back to the game. Only those who came by keyboard keep the focus.
  let byPointer = false;
  document.addEventListener("pointerdown", () => (byPointer = true), true);
  document.addEventListener("keydown", () => (byPointer = false), true);
  const letGo = (selector) => () => byPointer && document.activeElement.matches(selector) && document.activeElement.blur();
  document.addEventListener("click", letGo("button, summary, [type=checkbox], [type=range]"));
  document.addEventListener("change", letGo("select, [type=range]"));
}

function keeps(control, key) {
  if (control.matches("select, input:not([type=range], [type=checkbox])")) return true;
  if (control.matches("[type=range]")) return key.startsWith("arrow") || key === "home" || key === "end";
  return key === " " && control.matches("button, summary, input");
}
