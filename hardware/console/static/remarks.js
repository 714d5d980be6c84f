// A trial's note and tags, and the scorer's name. They lie outside of what is redrawn, and outlast a reload.
import { element, say } from "./page.js";

const form = element("remarks");
const boxes = [...form.querySelectorAll("[type=checkbox]")];
const stored = (name) => JSON.parse(sessionStorage.getItem(name));
const isTyping = () => form.contains(document.activeElement) && document.activeElement.matches("[type=text]");
let asked = null; // by the screen that is showing
let shown = null; // in the fields

function typed() {
  const others = shown.tags.filter((tag) => !boxes.some((box) => box.value === tag));
  const tags = [...boxes.filter((box) => box.checked).map((box) => box.value), ...others];
  return { ...shown, note: element("remark").value, tags };
}

function fill(remarks) {
  shown = remarks && (stored(remarks.subject) ?? remarks);
  form.hidden = !shown;
  element("remark").value = shown?.note ?? "";
  element("scorer").value = localStorage.scorer ?? "";
  for (const box of boxes) box.checked = Boolean(shown?.tags.includes(box.value));
}

// A field keeps its trial and the keyboard for as long as somebody is in it, whatever the screen does.
function settle() {
  if (!isTyping() && shown?.subject !== asked?.subject) fill(asked);
  const left = shown?.subject !== asked?.subject;
  say("unsaved", left && `Trial ${shown.trial} is no longer asked for, so this is not saved. It is kept in case it is, as after Undo. Enter leaves the field.`);
  sessionStorage.setItem("typing", JSON.stringify(isTyping() ? { field: document.activeElement.id, shown } : null));
}

export function askForRemarks(remarks) {
  asked = remarks;
  settle();
}

export function givenRemarks() {
  if (!asked) return {};
  document.activeElement.blur();
  settle();
  const { note, tags } = typed();
  return { note, tags: tags.join(), scorer: element("scorer").value };
}

form.addEventListener("input", () => {
  sessionStorage.setItem(shown.subject, JSON.stringify(typed()));
  localStorage.scorer = element("scorer").value;
});
form.addEventListener("focusin", settle);
form.addEventListener("focusout", () => setTimeout(settle)); // by then the focus has found its next place

const before = stored("typing");
if (before) {
  fill((asked = before.shown));
  element(before.field).focus();
}
