// A group of buttons that is one stop for Tab, and that the arrow keys move through.
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

export function setTabStop(group, stop) {
  const buttons = [...group.querySelectorAll("button")];
  for (const button of buttons) button.tabIndex = button === (stop ?? buttons[0]) ? 0 : -1;
}

export function rove(group) {
  group.addEventListener("focusin", ({ target }) => target.matches("button") && setTabStop(group, target));
  group.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const buttons = [...group.querySelectorAll("button")];
    const place = buttons.indexOf(event.target) + STEPS[event.key];
    buttons[Math.max(0, Math.min(place, buttons.length - 1))].focus();
  });
}
