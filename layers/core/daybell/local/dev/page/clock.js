// Daybell's clock, in the zone of the user who is shown. Under --clock it has buttons that move it.

import { inTurn } from "./actions.js";
import { call, path, Refusal } from "./api.js";
import { byId, setText } from "./dom.js";
import { counted } from "./schedules.js";
import { dayOf, inUtc, minuteOf, placeOf } from "./time.js";

export function drawClock({ now, stopped }, user) {
  const wall = user?.nowLocal ?? inUtc(now);
  byId("time").hidden = false;
  setText(byId("now"), `${dayOf(wall, "short", "numeric")}, ${minuteOf(wall)}`);
  setText(byId("now-zone"), user?.nowLocal ? placeOf(user.timezone) : "UTC");
  byId("running").hidden = stopped;
  byId("steps").hidden = !stopped;
  byId("next-due").hidden = !user;
  byId("next-due").onclick = inTurn(() => moveToNextDue(user));
}

async function moveToNextDue({ userId }) {
  const { at } = await call("GET", path`/dev/users/${userId}/next-due`);
  if (!at) throw new Refusal(`Nothing more is due for ${userId}.`);
  await move({ to: at }).catch((error) => {
    if (error.causes?.[0].code !== "too_far") throw error;
    throw new Refusal(`Nothing is due for ${userId} until ${dayOf(at, "short", "numeric")}, which is too far for one move.`);
  });
}

async function move(body) {
  const { unpostedEvents } = await call("POST", "/dev/clock", body);
  if (unpostedEvents) throw new Refusal(`The clock has moved, but --events-url didn't take ${counted(unpostedEvents, "event")}.`);
}

for (const step of byId("steps").querySelectorAll("[data-minutes]")) {
  step.onclick = inTurn(() => move({ advanceMinutes: Number(step.dataset.minutes) }));
}
