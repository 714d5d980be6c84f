// Decides whether a key or a tap was meant for the screen that is showing.
//
// A screen takes input only after a moment of quiet. Whatever does not count starts that moment anew, so a stream that
// began on another screen, in a text field or in another window never acts here, however long it goes on.
import { refuse } from "./page.js";

const QUIET_MS = 800;
const PEDALS = { " ": "Space", ENTER: "Space", ARROWRIGHT: "Space", PAGEDOWN: "Space", B: "Space", ARROWLEFT: "←", PAGEUP: "←" };
const NEUTRAL = ["Tab", "Shift", "CapsLock", "Control", "Alt", "Meta", "Escape"];
const TOO_SOON = "That press did not count: it came too soon. Wait for the keys to light up.";
let [readyAt, downAt, timer] = [Infinity, 0, 0];

export function waitForQuiet() {
  readyAt = performance.now() + QUIET_MS;
  document.body.classList.remove("ready");
  clearTimeout(timer);
  timer = setTimeout(() => document.body.classList.add("ready"), QUIET_MS);
}

// By the time at which the press began, since a busy page hears of it later.
export function deliberate(event) {
  const began = event.type === "click" && event.detail ? downAt : event.timeStamp;
  if (began >= readyAt && !event.repeat) return true;
  waitForQuiet();
  refuse(TOO_SOON);
  return false;
}

const isText = (target) => target.matches("input[type=text]");

function controlFor(event) {
  const name = event.key.toUpperCase();
  // Someone who has tabbed to a control means that control.
  if ([" ", "ENTER"].includes(name) && event.target.matches(":is(button, a, summary, input):focus-visible")) return event.target;
  const shortcut = PEDALS[name] ?? name;
  return [...document.querySelectorAll("[data-shortcut]")].find((one) => one.dataset.shortcut === shortcut && one.offsetParent);
}

// `act` gets each console key that was pressed on purpose.
export function listen(act) {
  addEventListener("keydown", (event) => {
    if (NEUTRAL.includes(event.key) || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) {
      return event.timeStamp < readyAt && waitForQuiet();
    }
    if (isText(event.target)) {
      if (event.key === "Enter") event.target.blur();
      return waitForQuiet();
    }
    const control = controlFor(event);
    if (!control && event.key.length > 1 && !(event.key.toUpperCase() in PEDALS)) return waitForQuiet();
    event.preventDefault();
    if (!control) {
      waitForQuiet();
      refuse(`${event.key === " " ? "Space" : event.key} is no key on this screen.`);
    } else if (control.id === "stop" || deliberate(event)) {
      if (control.matches("[data-key]")) act(control);
      else if (isText(control)) control.focus();
      else control.click();
    }
  });
  // Some browsers click a button when Space comes up on it, whatever became of its going down.
  addEventListener("keyup", (event) => event.key === " " && !isText(event.target) && event.preventDefault());

  addEventListener("pointerdown", (event) => {
    downAt = event.timeStamp;
    if (downAt < readyAt) waitForQuiet();
  });
  addEventListener("click", (event) => {
    // Otherwise the pedal would press whatever was clicked last.
    if (event.detail && !isText(event.target)) document.activeElement.blur();
    const control = event.target.closest("[data-key]");
    if (!control || !deliberate(event)) return;
    act(control);
    waitForQuiet();
  });
  document.addEventListener("visibilitychange", waitForQuiet);
}
