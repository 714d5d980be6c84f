// Sends a rater's answer, and shows the clip that comes back.
const QUIET_MS = 500; // a new clip takes no answer for this long, so that a double press rates one
const REPLY_MS = 30_000;
const NO_REPLY = "No reply came, so this may not be saved. Once `pairlab review --rater` runs, answer again.";

const sheet = document.getElementById("sheet");
const playOrPause = () => sheet.querySelector("episode-clip")?.shadowRoot.getElementById("play").click();

function playWhenReady() {
  const player = sheet.querySelector("episode-clip");
  const isUntouched = () => player.shadowRoot.getElementById("play").textContent === "Play";
  player?.querySelector("video").addEventListener("seeked", () => isUntouched() && playOrPause(), { once: true });
}

function warn(text) {
  Object.assign(document.getElementById("notice"), { hidden: false, textContent: text });
}

async function send(address, answer) {
  sheet.ariaBusy = true;
  try {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(answer) };
    const reply = await fetch(address, { ...request, signal: AbortSignal.timeout(REPLY_MS) });
    const text = await reply.text();
    if (reply.ok) {
      sheet.querySelector("episode-clip")?.unload();
      // Parsed apart from the page, so that the player finds its videos when it starts.
      sheet.replaceChildren(document.createRange().createContextualFragment(text));
      scrollTo(0, 0);
      playWhenReady();
    } else {
      warn(`Not saved. ${reply.status === 409 ? text : `The reply was error ${reply.status}. Reload the page.`}`);
    }
  } catch {
    warn(NO_REPLY);
  }
  setTimeout(() => (sheet.ariaBusy = false), QUIET_MS);
}

sheet.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-key]");
  if (!button || sheet.ariaBusy === "true") return;
  if (button.dataset.undo) send(button.dataset.undo, {});
  else send(sheet.querySelector("main").dataset.rate, { reached: button.value, note: document.getElementById("note").value });
});

addEventListener("keydown", (event) => {
  const key = event.key.toUpperCase();
  const note = document.getElementById("note");
  const focused = event.composedPath()[0];
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (focused === note) {
    if (key === "ENTER" || key === "ESCAPE") note.blur();
    return;
  }
  if (key === "ARROWLEFT" && focused.type === "range") return; // it steps back a frame
  const button = [...sheet.querySelectorAll("button[data-key]")].find(({ dataset }) => dataset.key === key);
  if (button) button.click();
  else if (key === " ") playOrPause();
  else if (key === "M") note?.focus();
  else return;
  event.preventDefault();
});

playWhenReady();
