// Saves a card's form and redraws that card's verdict alone. What is typed and not saved is kept for the tab.
const QUIET_MS = 700; // a redrawn card takes no press until the presses that saved it have stopped for this long
const QUESTION = 428; // the reply is a verdict that asks first, since this would cost work
const REPLY_MS = 30_000;
const NO_REPLY = "The console did not answer, so this may not be saved. If it has closed, run `pairlab review` and save again.";

const locks = new Map(); // by verdict: the timer that unlocks it, or null while it is being saved
const draftKey = (form) => `draft ${form.closest(".verdict").dataset.draft} ${form.name}`;
const draftOf = (form) => JSON.parse(sessionStorage.getItem(draftKey(form))) ?? {};

function restore(within) {
  for (const form of within.querySelectorAll(".verdict form")) {
    for (const [name, value] of Object.entries(draftOf(form))) {
      form.elements[name].value = value;
      if (value) form.closest("details")?.setAttribute("open", "");
    }
  }
  showName();
}

function showName() {
  const others = [...document.getElementsByName("scorer")].filter((field) => field !== document.activeElement);
  for (const field of others) field.value = localStorage.scorer ?? "";
}

function setLocked(verdict, locked) {
  clearTimeout(locks.get(verdict));
  locked ? locks.set(verdict, null) : locks.delete(verdict);
  for (const control of verdict.querySelectorAll("button, summary")) control.ariaDisabled = locked;
}

function lockUntilQuiet(verdict) {
  setLocked(verdict, true);
  locks.set(verdict, setTimeout(setLocked, QUIET_MS, verdict, false));
}

async function ask(address, options) {
  try {
    const reply = await fetch(address, { ...options, signal: AbortSignal.timeout(REPLY_MS) });
    return { ok: reply.ok, status: reply.status, text: await reply.text() };
  } catch {
    return null;
  }
}

function inWords(reply) {
  if (!reply) return NO_REPLY;
  if (reply.ok) return "Saved.";
  if (reply.status === QUESTION) return "Not saved yet.";
  return `Not saved. ${reply.status === 409 ? reply.text : `The console answered with error ${reply.status}. Reload the page.`}`;
}

async function save(form) {
  const verdict = form.closest(".verdict");
  const outcome = form.closest(".card").querySelector(".outcome");
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  const sent = sessionStorage.getItem(draftKey(form));
  setLocked(verdict, true);
  Object.assign(outcome, { hidden: false, className: "outcome note", textContent: "Saving…" });
  outcome.focus({ preventScroll: true }); // so that a second Enter finds no button, and Tab goes on from here
  const reply = await ask(form.action, { method: "POST", headers: { "content-type": "application/json" }, body });
  if (reply?.ok && sessionStorage.getItem(draftKey(form)) === sent) sessionStorage.removeItem(draftKey(form));
  const asks = reply?.status === QUESTION;
  const redrawn = asks ? reply : reply && (await ask(verdict.dataset.src));
  if (asks || redrawn?.ok) verdict.innerHTML = redrawn.text;
  restore(verdict);
  lockUntilQuiet(verdict);
  outcome.textContent = inWords(reply);
  outcome.classList.toggle("warning", !reply?.ok && !asks);
  if (!reply?.ok && document.activeElement === outcome) outcome.scrollIntoView({ block: "nearest" });
}

const cards = document.querySelector(".cards");

cards.addEventListener("input", ({ target }) => {
  if (!target.form) return;
  if (target.name === "scorer") {
    localStorage.scorer = target.value;
    showName();
  } else {
    sessionStorage.setItem(draftKey(target.form), JSON.stringify({ ...draftOf(target.form), [target.name]: target.value }));
  }
  const outcome = target.closest(".card").querySelector(".outcome");
  if (outcome.textContent === "Saved.") outcome.hidden = true;
});

// Enter in a field clicks its form's button, so this holds back keys too.
cards.addEventListener("click", (event) => {
  const verdict = event.target.closest(".card")?.querySelector(".verdict");
  if (!locks.has(verdict)) return;
  if (event.target.closest(".verdict :is(button, summary)")) event.preventDefault();
  if (locks.get(verdict)) lockUntilQuiet(verdict);
});

cards.addEventListener("submit", (event) => {
  event.preventDefault();
  save(event.target);
});

// A clip in full screen would hide the alarm, and Stop with it.
const alarm = document.getElementById("alarm");
const uncoverAlarm = () => !alarm.hidden && document.fullscreenElement && document.exitFullscreen();
if (alarm) new MutationObserver(uncoverAlarm).observe(alarm, { attributeFilter: ["hidden"] });

addEventListener("storage", showName);
restore(cards);
