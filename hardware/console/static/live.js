// The live page: it shows what the table sends, and sends back keys.
import { listenForSpots, offerAim } from "./aim.js";
import { listen, waitForQuiet } from "./input.js";
import { poll, listenForStop } from "./poll.js";
import { element, post, refuse, say, sleep } from "./page.js";
import { askForRemarks, givenRemarks } from "./remarks.js";
import { play } from "./sounds.js";

const POLL_MS = 100;
const IMAGE_MS = 100;
let last = { screen: "" };
let pressedAt = -Infinity;

function draw({ screen, drawn }) {
  element("panel").dataset.screen = screen;
  element("about").innerHTML = drawn.panel;
  element("keys").innerHTML = drawn.keys;
  element("overlay").innerHTML = drawn.overlay;
  askForRemarks(drawn.remarks);
  // Only a text field and the aim keep the keyboard. Any other control would take the next screen's Space.
  if (!document.activeElement.matches(offerAim() ? "[type=text], #view" : "[type=text]")) document.activeElement.blur();
  waitForQuiet();
}

function show(state) {
  element("panel").classList.toggle("answered", state?.answered ?? true);
  element("park").hidden = !state?.powered || state.parking;
  if (!state) return last.ended && say("note", "This page wakes up again with the next sitting.");
  if (state.layout !== document.querySelector("header").dataset.layout) return location.reload();
  if (state.drawn) draw(state);
  const [note, warning] = state.note ?? [];
  const [done, total, progress] = state.progress;
  const troubled = (warning && note !== last.note?.[0]) || (state.fault && !last.fault);
  play(troubled ? "warning" : state.drawn?.sound);
  element("note").classList.toggle("warning", Boolean(warning));
  element("bar").value = done / (total || 1);
  element("progress").textContent = progress;
  say("text", state.text);
  say("fault", state.fault);
  say("note", note);
  say("clock", state.seconds === null ? "" : `${state.seconds} s`);
  last = state;
}

async function followCamera(image) {
  for (;;) {
    if (last.arm && !document.hidden) {
      const next = new Image();
      next.src = `/camera/${image.dataset.camera}?${Date.now()}`;
      const arrived = await next.decode().then(() => true, () => false);
      image.parentElement.classList.toggle("stale", !arrived);
      if (arrived) {
        next.dataset.camera = image.dataset.camera;
        image.parentElement.style.setProperty("--ratio", next.naturalWidth / next.naturalHeight);
        image.replaceWith(next);
        image = next;
      }
    }
    await sleep(IMAGE_MS);
  }
}

async function send(path, body) {
  pressedAt = performance.now();
  waitForQuiet();
  refuse(null);
  const counted = await post(path, body);
  if (counted === undefined) refuse("No answer came to that press. If the screen has not changed, press again.");
  if (counted === false) refuse("That press did not count: the table had moved on, or it arrived too late.");
}

const press = (key, more) => send("/press", { screen: last.screen, heard_at: last.at, key, remarks: givenRemarks(), ...more });

listen((control) => {
  if (control.id === "park") return send("/call-for-parking");
  if (!("turns" in control.dataset)) return press(control.dataset.key);
  for (const side of document.querySelectorAll(".keys")) side.hidden = !side.hidden;
});
listenForSpots((spot) => press("click", { spot }));
listenForStop(() => refuse("Stop has not reached the table yet. If the arm moves, cut its power."));
// A phone that went to sleep would stop the arm. Browsers offer this on loopback and HTTPS only.
addEventListener("pointerdown", () => navigator.wakeLock?.request().catch(() => {}));

poll({
  query: () => ({ showing: last.screen }),
  pause: () => (performance.now() - pressedAt < 500 ? POLL_MS / 4 : POLL_MS),
  show,
});
document.querySelectorAll("[data-camera]").forEach(followCamera);
