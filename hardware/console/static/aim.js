// Pointing at a spot of the camera's image: by a click, or with the arrow keys and Enter.
import { deliberate } from "./input.js";
import { element } from "./page.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [FINE, COARSE] = [1 / 640, 1 / 32];
let aim = [0.5, 0.5];

export function listenForSpots(take) {
  element("overlay").addEventListener("click", (event) => {
    const box = event.target.closest(".clickable")?.getBoundingClientRect();
    if (box && deliberate(event)) take([(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]);
  });
  element("view").addEventListener("keydown", (event) => {
    if (element("aim").hidden || !(event.key in STEPS || event.key === "Enter")) return;
    event.preventDefault();
    if (event.key === "Enter") return deliberate(event) && take(aim);
    const step = event.shiftKey ? COARSE : FINE;
    aim = aim.map((share, axis) => Math.min(1, Math.max(0, share + step * STEPS[event.key][axis])));
    Object.assign(element("aim").style, { left: `${100 * aim[0]}%`, top: `${100 * aim[1]}%` });
  });
}

// Whether the screen that has just been drawn wants a spot. Tab then leads to the image.
export function offerAim() {
  const wanted = Boolean(element("overlay").querySelector(".clickable"));
  element("aim").hidden = !wanted;
  wanted ? (element("view").tabIndex = 0) : element("view").removeAttribute("tabindex");
  return wanted;
}
