import { rove, setTabStop } from "./roving.js";

const $ = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const counted = (count) => `${count} episode${count === 1 ? "" : "s"}`;
const address = (index) => `/first-frames/${encodeURIComponent($("camera").value)}/${index}`;

const offered = await (await fetch("/labels")).json();
const designed = new Set(offered.designed.map((pair) => JSON.stringify(pair)));
const indices = offered.episodes.map(({ index }) => index);
const work = JSON.stringify(offered.episodes); // so that a reload finds this work, and no other
const saved = JSON.parse(sessionStorage.getItem("labels"));
const labels = new Map(saved?.work === work ? saved.labels : offered.episodes.map(({ index, pair }) => [index, pair]));
const factors = [...document.querySelectorAll(".levels")];
const thumbnails = new Map(indices.map((index) => {
  const image = make("img", { loading: "lazy", src: address(index), alt: "" });
  const about = { ariaLabel: `Episode ${index}`, onclick: () => edit(index) };
  return [index, make("button", about, image, make("span", {}, String(index)))];
}));
const blank = () => factors.map(() => null);
const named = (condition) => condition.join("-") || "To adopt";
let current;
let before = factors.length ? undefined : []; // without a factor there is one label, which keeps the episode
let chosen = blank();

const partlyChosen = () => chosen.includes(null) && chosen.some((level) => level !== null);
const lacking = () => factors[chosen.indexOf(null)].ariaLabel;
const focusOn = (group) => group.querySelector('[tabindex="0"]').focus();

function edit(index) {
  current = index;
  chosen = [...(labels.get(index) ?? blank())];
  $("editor").hidden = false;
  $("frame").src = address(index);
  show();
  $("choices").scrollTop = 0;
  factors.length ? focusOn(factors[0]) : $("same").focus();
}

function close() {
  const thumbnail = thumbnails.get(current);
  [current, chosen] = [undefined, blank()];
  $("editor").hidden = true;
  show();
  thumbnail?.focus();
}

function store(pair) {
  labels.set(current, pair && [...pair]);
  before = labels.get(current) ?? before;
  sessionStorage.setItem("labels", JSON.stringify({ work, labels: [...labels] }));
}

function goOn() {
  const next = indices.find((index) => index > current && !labels.get(index));
  next === undefined ? close() : edit(next);
}

// What is lit is the label. A correction keeps the editor open, since another factor may need one too.
function choose(factor, level) {
  const correcting = Boolean(labels.get(current));
  chosen[factor] = level;
  if (!partlyChosen()) store(chosen);
  if (!partlyChosen() && !correcting) return goOn();
  show();
  if (partlyChosen()) focusOn(factors[chosen.indexOf(null)]);
}

function show() {
  factors.forEach((group, factor) => {
    for (const button of group.querySelectorAll("button")) button.ariaPressed = button.value === chosen[factor];
    setTabStop(group, group.querySelector('[aria-pressed="true"]'));
  });
  const state = partlyChosen() ? `: choose its ${lacking()}` : labels.get(current)?.length ? `, now ${named(chosen)}` : "";
  $("episode").textContent = `Episode ${current}${state}`;
  thumbnails.forEach((button, index) => (button.ariaCurrent = index === current));
  const groups = Map.groupBy(indices, (index) => JSON.stringify(labels.get(index)));
  const order = [...groups.keys()].sort((a, b) => (a === "null") - (b === "null"));
  const scrolled = $("overview").scrollTop;
  $("pairs").replaceChildren(...order.map((key) => card(key, groups.get(key))));
  $("overview").scrollTop = scrolled;
  setTabStop($("pairs"), thumbnails.get(current));
  const left = groups.get("null")?.length ?? 0;
  $("count").textContent = `${indices.length - left} of ${indices.length} ${factors.length ? "labelled" : "kept"}`;
  $("adopt").textContent = `Adopt ${counted(indices.length - left)}`;
  $("adopt").disabled = left === indices.length;
  $("same").disabled = !before;
  $("message").hidden = true;
}

function card(key, members) {
  const pair = JSON.parse(key);
  const remark = pair ? (designed.has(key) ? "" : ", in no design") : ", not to be adopted";
  const heading = make("h2", {}, `${pair ? named(pair) : factors.length ? "No label" : "Left out"} `);
  heading.append(make("span", { className: "quiet" }, counted(members.length) + remark));
  const frames = make("div", { className: "frames" }, ...members.map((index) => thumbnails.get(index)));
  return make("section", { className: pair ? "card" : "card unlabelled" }, heading, frames);
}

function say(text, { warning }) {
  Object.assign($("message"), { hidden: false, textContent: text });
  $("message").classList.toggle("warning", warning);
}

async function answer(request, thanks) {
  document.body.inert = true; // a second press would find the command ended, and be told so
  const response = await fetch("/labels", request).catch(() => null);
  const refusal = response ? await response.text() : "The command has ended. Run pairlab adopt again.";
  document.body.inert = false;
  say(response?.ok ? thanks : refusal, { warning: !response?.ok });
  if (!response?.ok) return;
  for (const part of document.querySelectorAll("main, header :is(button, select)")) part.hidden = true;
  document.onkeydown = null;
}

// The second half of a double click would land on the next episode, or on an editor that has just opened.
document.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
factors.forEach((group, factor) => (group.onclick = ({ target }) => target.matches("button") && choose(factor, target.value)));
[...factors, $("pairs")].forEach(rove);
$("same").onclick = () => (store(before), goOn());
$("skip").onclick = () => (store(null), goOn());
$("close").onclick = close;
$("camera").onchange = () => {
  thumbnails.forEach((button, index) => (button.firstChild.src = address(index)));
  if (current !== undefined) $("frame").src = address(current);
};
$("cancel").onclick = () => {
  const changed = offered.episodes.some(({ index, pair }) => JSON.stringify(pair) !== JSON.stringify(labels.get(index)));
  if (changed && !confirm("Cancel, and lose the labels that you gave?")) return;
  answer({ method: "DELETE" }, "Cancelled. Nothing was adopted.");
};
$("adopt").onclick = () => {
  if (partlyChosen()) return say(`Episode ${current} has no ${lacking()} yet. Choose one, or leave it out.`, { warning: true });
  const body = JSON.stringify(Object.fromEntries([...labels].filter(([, pair]) => pair)));
  answer({ method: "POST", headers: { "Content-Type": "application/json" }, body }, "Confirmed. The rest is in the terminal.");
};
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  // A held key would label episodes that were never seen.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  const button = { s: $("same"), x: $("skip"), escape: $("close") }[event.key.toLowerCase()];
  if (current !== undefined && !event.repeat) button?.click();
};
const unlabelled = indices.find((index) => !labels.get(index));
unlabelled === undefined ? show() : edit(unlabelled);
