// The strip on the pages beside the live one, such as Review: alarms, Stop, and the way to park the arm.
import { followNews, listenForStop } from "./news.js";
import { element, post } from "./page.js";

element("park").addEventListener("click", () => post("/call-for-parking").then(() => location.assign("/")));
listenForStop();
followNews({
  query: () => ({ live: false }),
  pause: () => 500,
  show(news) {
    element("park").hidden = element("stop").hidden = !news?.powered;
    element("watch").hidden = !news?.powered && element("alarm").hidden;
  },
});
