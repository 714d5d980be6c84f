// The strip on the pages beside the live one, such as Review: alarms, Stop, and the way to park the arm.
import { poll, listenForStop } from "./poll.js";
import { element, post } from "./page.js";

element("park").addEventListener("click", () => post("/call-for-parking").then(() => location.assign("/")));
listenForStop();
poll({
  query: () => ({ live: false }),
  pause: () => 500,
  show(state) {
    element("park").hidden = element("stop").hidden = !state?.powered;
    element("watch").hidden = !state?.powered && element("alarm").hidden;
  },
});
