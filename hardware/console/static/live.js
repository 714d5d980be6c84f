// Shows what the table sends, and sends back keys. Asking for news also tells the table that a page is in view.
import { play } from "./sounds.js";

const NEWS_MS = 100;
const PICTURE_MS = 100;
const BOUNCE_MS = 350; // a second press this soon is a double click or a bouncing pedal, not an answer to the next screen
const SILENCE_MS = 2000;
const PEDALS = { " ": "Space", Enter: "Space", ArrowRight: "Space", PageDown: "Space", b: "Space", ArrowLeft: "←", PageUp: "←" };
const ARM = { limp: "arm limp", holding: "arm holds", moving: "arm moves", lost: "arm lost" };

const element = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
let last = { screen: "" };
let [pressedAt, heardAt, rungAt] = [-Infinity, performance.now(), -Infinity];

function say(id, text) {
  const place = element(id);
  if (place.textContent !== (text ?? "")) place.textContent = text ?? "";
  place.hidden = !text;
}

function show(news) {
  if (news.drawn) {
    element("panel").innerHTML = news.drawn.panel;
    element("panel").dataset.screen = news.screen;
    element("overlay").innerHTML = news.drawn.overlay;
    if (element("scorer")) element("scorer").value = localStorage.scorer ?? "";
  }
  const [note, warning] = news.note ?? [];
  const [done, total, progress] = news.progress;
  play(warning && note !== last.note?.[0] ? "warning" : news.drawn?.sound);
  element("panel").classList.toggle("answered", news.answered);
  element("note").classList.toggle("warning", Boolean(warning));
  element("arm").className = news.arm ?? "";
  element("bar").value = done / (total || 1);
  element("progress").textContent = progress;
  say("note", note);
  say("arm", ARM[news.arm]);
  say("clock", news.seconds === null ? "" : `${news.seconds} s`);
  raise(news.alarm, true);
  last = news;
}

function raise(alarm, loud) {
  say("alarm", alarm);
  if (alarm && loud && performance.now() - rungAt > 1000) {
    rungAt = performance.now();
    play("alarm");
  }
}

function showSilence() {
  say("arm", "");
  element("panel").classList.add("answered");
  if (last.ended) return say("note", "This page wakes up again with the next sitting.");
  raise("The table does not answer. If the arm still moves, cut its power.", last.arm === "moving");
}

async function followNews() {
  for (;;) {
    try {
      const query = new URLSearchParams({ showing: last.screen, in_view: !document.hidden });
      show(await (await fetch(`/news?${query}`, { signal: AbortSignal.timeout(SILENCE_MS) })).json());
      heardAt = performance.now();
    } catch {
      if (performance.now() - heardAt > SILENCE_MS) showSilence();
    }
    await sleep(performance.now() - pressedAt < 500 ? NEWS_MS / 4 : NEWS_MS);
  }
}

async function followCamera(picture) {
  for (;;) {
    if (last.arm && !document.hidden) {
      const next = new Image();
      next.src = `/camera/${picture.dataset.camera}?${Date.now()}`;
      const arrived = await next.decode().then(() => true, () => false);
      picture.parentElement.classList.toggle("stale", !arrived);
      if (arrived) {
        next.dataset.camera = picture.dataset.camera;
        picture.replaceWith(next);
        picture = next;
      }
    }
    await sleep(PICTURE_MS);
  }
}

function remarks() {
  if (!element("scorer")) return {};
  const tags = [...document.querySelectorAll(".remarks :checked")].map((box) => box.value).join();
  localStorage.scorer = element("scorer").value;
  return { note: element("remark").value, tags, scorer: localStorage.scorer };
}

function press(key, more = {}) {
  if (performance.now() - pressedAt < BOUNCE_MS) return;
  pressedAt = performance.now();
  const body = JSON.stringify({ screen: last.screen, key, remarks: remarks(), ...more });
  fetch("/press", { method: "POST", headers: { "content-type": "application/json" }, body });
}

const stop = () => fetch("/stop", { method: "POST" });
element("stop").addEventListener("pointerdown", stop);
element("stop").addEventListener("click", (event) => event.detail || stop());

element("panel").addEventListener("click", (event) => {
  const key = event.target.closest("[data-key]")?.dataset.key;
  if (key && event.detail < 2) press(key);
});

element("overlay").addEventListener("pointerup", (event) => {
  const box = event.target.closest(".clickable")?.getBoundingClientRect();
  if (box) press("click", { spot: [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height] });
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") return stop();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input[type=text]")) return event.key === "Enter" && event.target.blur();
  // Someone who has tabbed to a control means that control.
  if (event.target.matches(":is(button, a, summary):focus-visible") && [" ", "Enter"].includes(event.key)) return;
  const shortcut = PEDALS[event.key] ?? event.key.toUpperCase();
  const button = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.shortcut === shortcut);
  if (button || event.key in PEDALS) event.preventDefault();
  if (button && !event.repeat) press(button.dataset.key);
});

// Otherwise the pedal would press whatever was clicked last.
addEventListener("click", (event) => event.detail && !event.target.matches("input[type=text]") && document.activeElement.blur());
// A phone that went to sleep would stop the arm. Browsers offer this on loopback and HTTPS only.
addEventListener("pointerdown", () => navigator.wakeLock?.request().catch(() => {}));

followNews();
document.querySelectorAll("[data-camera]").forEach(followCamera);
