// The events about this user that a backend would have got, newest first.

import { byId, drawList, el, setText } from "./dom.js";
import { what, when } from "./rows.js";
import { dayFrom, secondOf } from "./time.js";

export function drawEvents({ events, nowLocal }) {
  drawList(byId("events"), events, ({ id }) => id, (event) => drawEvent(event, nowLocal));
  setText(byId("latest-event"), events.length ? `Latest: ${events[0].type}` : "What your backend hears");
  byId("no-events").hidden = events.length > 0;
}

function drawEvent({ id, type, at, atLocal, userId, ...detail }, now) {
  const fields = Object.entries(detail).map(([name, value]) => `${name}: ${value}`);
  return el("li", {}, when(secondOf(atLocal), dayFrom(atLocal, now)), what(type, [], fields.join(", ")));
}
