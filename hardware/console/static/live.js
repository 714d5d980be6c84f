// Shows what the table sends, and sends back keys. Asking for news also tells the table that a page is in view.
import { deliberate, listen, waitForQuiet } from "./input.js";
import { element, refuse, say, sleep } from "./page.js";
import { askForRemarks, givenRemarks } from "./remarks.js";
import { play } from "./sounds.js";

const NEWS_MS = 100;
const PICTURE_MS = 100;
const SILENCE_MS = 2000;
const ARM = { limp: "arm limp", holding: "arm holds", moving: "arm moves", lost: "arm lost" };

let last = { screen: "" };
let [pressedAt, heardAt, rungAt] = [-Infinity, performance.now(), -Infinity];

function show(news) {
  if (news.drawn) {
    element("panel").innerHTML = news.drawn.panel;
    element("panel").dataset.screen = news.screen;
    element("overlay").innerHTML = news.drawn.overlay;
    askForRemarks(news.drawn.remarks);
    if (!document.activeElement.matches("input[type=text]")) document.activeElement.blur();
    waitForQuiet();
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

async function press(key, more = {}) {
  pressedAt = performance.now();
  waitForQuiet();
  refuse(null);
  const body = JSON.stringify({ screen: last.screen, key, remarks: givenRemarks(), ...more });
  const reply = await fetch("/press", { method: "POST", headers: { "content-type": "application/json" }, body });
  if (!(await reply.json())) refuse("That press did not count: the screen had changed.");
}

const stop = () => fetch("/stop", { method: "POST" });
element("stop").addEventListener("pointerdown", stop);
element("stop").addEventListener("click", (event) => event.detail || stop());
addEventListener("keydown", (event) => event.key === "Escape" && stop());

listen((control) => {
  if (!("turns" in control.dataset)) return press(control.dataset.key);
  for (const side of document.querySelectorAll(".keys")) side.hidden = !side.hidden;
});

element("overlay").addEventListener("click", (event) => {
  const box = event.target.closest(".clickable")?.getBoundingClientRect();
  if (box && deliberate(event)) press("click", { spot: [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height] });
});

// A phone that went to sleep would stop the arm. Browsers offer this on loopback and HTTPS only.
addEventListener("pointerdown", () => navigator.wakeLock?.request().catch(() => {}));

followNews();
document.querySelectorAll("[data-camera]").forEach(followCamera);
