// Notes what a person at the console's page did and saw, and what the page sent. It shares no code with the page.
(() => {
  const note = (entry) => {
    sessionStorage.spy = `${sessionStorage.spy ?? ""}${JSON.stringify({ at: Date.now() / 1000, ...entry })}\n`;
  };
  const text = (selector) => document.querySelector(selector)?.textContent ?? "";
  const screen = () => document.getElementById("panel")?.dataset.screen;

  for (const kind of ["keydown", "pointerdown"]) {
    const heard = ({ key, target, timeStamp }) => note({
      kind: "input", began: (performance.timeOrigin + timeStamp) / 1000, screen: screen(), key,
      on: target.closest("[data-key]")?.dataset.key, typing: kind === "keydown" && target.matches("[type=text]"),
    });
    addEventListener(kind, heard, true);
  }

  const drawn = () => note({ kind: "screen", screen: screen(), title: text("h1") });
  new MutationObserver(drawn).observe(document, { subtree: true, attributeFilter: ["data-screen"] });

  const send = fetch;
  window.fetch = async (address, request) => {
    if (address !== "/press") return send(address, request);
    const { screen: meant, key } = JSON.parse(request.body);
    const shortcut = document.querySelector(`[data-key="${key}"]`)?.dataset.shortcut;
    const id = Math.random();
    note({ kind: "press", id, screen: meant, key, shortcut, title: text("h1"), text: text("#text") });
    const reply = await send(address, request);
    if (!(await reply.clone().json())) note({ kind: "refusal", id });
    return reply;
  };
})();
