// What every page of a sitting does: it polls the table, sounds the alarm, and can stop the arm.
// Polling also tells the table that somebody is there.
import { element, post, say, sleep } from "./page.js";
import { play } from "./sounds.js";

const SILENCE_MS = 2000;
const ARM = { off: "torque off", holding: "arm holds", moving: "arm moves", lost: "arm lost" };
let rungAt = -Infinity;

function raise(alarm, loud) {
  say("alarm", alarm);
  if (alarm && loud && performance.now() - rungAt > 1000) {
    rungAt = performance.now();
    play("alarm");
  }
}

function raiseSilence({ arm, powered, ended }) {
  say("arm", "");
  if (arm === "moving" && powered) raise("The table does not answer. If the arm still moves, cut its power.", true);
  else if (powered) raise("The table does not answer, and the arm had torque. If this stays, run pairlab park.");
  else raise(ended ? "" : "The table does not answer.");
}

// `show` gets each state, and null while there is none. `query` and `pause` are asked anew each time.
export async function poll({ query, pause, show }) {
  let [last, heardAt] = [{}, performance.now()];
  for (;;) {
    const address = `/poll?${new URLSearchParams({ ...query(), in_view: !document.hidden })}`;
    const state = await fetch(address, { signal: AbortSignal.timeout(SILENCE_MS) }).then((reply) => reply.json()).catch(() => null);
    if (state) {
      [last, heardAt] = [state, performance.now()];
      element("arm").dataset.arm = state.arm;
      say("arm", ARM[state.arm]);
      raise(state.alarm, true);
      show(state);
    } else if (performance.now() - heardAt > SILENCE_MS) {
      raiseSilence(last);
      show(null);
    }
    await sleep(pause());
  }
}

// Stopping is never wrong, so a stop alone is sent again until it arrives.
export function listenForStop(onDelay = () => {}) {
  const stop = async () => {
    for (let tries = 0; tries < 20 && (await post("/stop")) === undefined; tries++) await sleep(250).then(onDelay);
  };
  element("stop").addEventListener("pointerdown", stop);
  element("stop").addEventListener("click", (event) => event.detail || stop());
  addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop());
}
