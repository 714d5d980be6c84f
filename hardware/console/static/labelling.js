const $ = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const counted = (count) => `${count} episode${count === 1 ? "" : "s"}`;
const address = (index) => `/first-frames/${$("camera").value}/${index}`;

const offered = await (await fetch("/labels")).json();
const designed = new Set(offered.designed.map((pair) => JSON.stringify(pair)));
const indices = offered.episodes.map(({ index }) => index);
const work = JSON.stringify(offered.episodes); // so that a reload finds this work, and no other
const saved = JSON.parse(sessionStorage.getItem("labels"));
const labels = new Map(saved?.work === work ? saved.labels : offered.episodes.map(({ index, pair }) => [index, pair]));
const ends = [...document.querySelectorAll(".levels")];
const thumbnails = new Map(indices.map((index) => {
  const picture = make("img", { loading: "lazy", src: address(index), alt: "" });
  const about = { ariaLabel: `Episode ${index}`, onclick: () => edit(index) };
  return [index, make("button", about, picture, make("span", {}, String(index)))];
}));
let current, chosen, before;

function edit(index) {
  current = index;
  chosen = [null, null];
  $("editor").hidden = index === undefined;
  if (index !== undefined) {
    $("episode").textContent = `Episode ${index}${labels.get(index) ? `, now ${labels.get(index).join("-")}` : ""}`;
    $("frame").src = address(index);
  }
  show();
}

function label(pair) {
  labels.set(current, pair);
  before = pair ?? before;
  sessionStorage.setItem("labels", JSON.stringify({ work, labels: [...labels] }));
  edit(indices.find((index) => index > current && !labels.get(index)));
}

function show() {
  ends.forEach((group, end) => {
    for (const button of group.querySelectorAll("button")) button.ariaPressed = button.value === chosen[end];
  });
  thumbnails.forEach((button, index) => (button.ariaCurrent = index === current));
  const groups = Map.groupBy(indices, (index) => JSON.stringify(labels.get(index)));
  const order = [...groups.keys()].sort((a, b) => (a === "null") - (b === "null"));
  $("pairs").replaceChildren(...order.map((key) => card(key, groups.get(key))));
  const left = groups.get("null")?.length ?? 0;
  $("count").textContent = `${indices.length - left} of ${counted(indices.length)} labelled`;
  $("adopt").textContent = `Adopt ${counted(indices.length - left)}`;
  $("adopt").disabled = left === indices.length;
  $("same").disabled = !before;
}

function card(key, members) {
  const pair = JSON.parse(key);
  const remark = pair ? (designed.has(key) ? "" : ", in no design") : ", not to be adopted";
  const heading = make("h2", {}, `${pair?.join("-") ?? "No label"} `);
  heading.append(make("span", { className: "quiet" }, counted(members.length) + remark));
  const frames = make("div", { className: "frames" }, ...members.map((index) => thumbnails.get(index)));
  return make("section", { className: pair ? "card" : "card unlabelled" }, heading, frames);
}

async function answer(request, thanks) {
  const response = await fetch("/labels", request).catch(() => null);
  const refusal = response ? await response.text() : "The command has ended. Run pairlab adopt again.";
  Object.assign($("message"), { hidden: false, textContent: response?.ok ? thanks : refusal });
  $("message").classList.toggle("warning", !response?.ok);
  if (response?.ok) for (const part of document.querySelectorAll("main, header button")) part.hidden = true;
}

ends.forEach((group, end) => (group.onclick = ({ target }) => {
  if (!target.matches("button")) return;
  chosen[end] = target.value;
  chosen.includes(null) ? show() : label(chosen);
}));
$("same").onclick = () => label(before);
$("skip").onclick = () => label(null);
$("camera").onchange = () => {
  thumbnails.forEach((button, index) => (button.firstChild.src = address(index)));
  edit(current);
};
$("cancel").onclick = () => answer({ method: "DELETE" }, "Cancelled. Nothing was adopted.");
$("adopt").onclick = () => {
  const body = JSON.stringify(Object.fromEntries([...labels].filter(([, pair]) => pair)));
  answer({ method: "POST", headers: { "Content-Type": "application/json" }, body }, "Confirmed. The rest is in the terminal.");
};
document.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (current !== undefined && !ctrlKey && !metaKey) ({ s: $("same"), x: $("skip") })[key.toLowerCase()]?.click();
};
edit(indices.find((index) => !labels.get(index)));
