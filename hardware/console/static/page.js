// What the console's scripts share.
import { play } from "./sounds.js";

const REFUSAL_MS = 5000;
const PATIENCE_MS = 3500; // by then the table no longer takes a press
let refusalTimer;

export const element = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

export function say(id, text) {
  const place = element(id);
  if (place.textContent !== (text ?? "")) place.textContent = text ?? "";
  place.hidden = !text;
}

// Says why a press did not count. Null takes that back.
export function refuse(why) {
  if (why && element("refused").textContent !== why) play("refused");
  say("refused", why);
  clearTimeout(refusalTimer);
  if (why) refusalTimer = setTimeout(refuse, REFUSAL_MS);
}

// The table's answer, or undefined if none came in time.
export function post(path, body = {}) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return fetch(path, { ...request, signal: AbortSignal.timeout(PATIENCE_MS) }).then((reply) => reply.json()).catch(() => undefined);
}
