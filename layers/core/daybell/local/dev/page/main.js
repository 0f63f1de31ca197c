// Polls the server and draws its state. The page's only state of its own is what it shows, kept in the URL.

import { drawAccount } from "./account.js";
import { changes } from "./actions.js";
import { drawAdherence, readAdherence } from "./adherence.js";
import { call, path, Refusal } from "./api.js";
import { drawCaregivers } from "./caregivers.js";
import { drawClock } from "./clock.js";
import { byId, setText } from "./dom.js";
import { drawEvents } from "./events.js";
import { drawEveryone, readEveryone } from "./everyone.js";
import { drawPhone } from "./phone.js";
import { drawReminders } from "./reminders.js";
import { drawTimeline } from "./timeline.js";
import { drawToday } from "./today.js";
import { chosenUserId, drawUsers, linkTo, offerZones } from "./users.js";

const POLL_MS = 700;
const PATIENCE_MS = 3000;
const STARTING = "Daybell is starting";
const PARTS = [drawPhone, drawCaregivers, drawAccount, drawReminders, drawToday, drawTimeline, drawEvents];

let latestRefresh = 0;
let timer;

async function refresh() {
  const thisRefresh = ++latestRefresh;
  clearTimeout(timer);
  if (document.hidden) return; // It starts again when the tab is shown.
  // A frozen server neither answers nor fails.
  timer = setTimeout(drawFailure, PATIENCE_MS);
  const { state, error } = await read().then((state) => ({ state }), (error) => ({ error }));
  if (thisRefresh !== latestRefresh) return; // A newer refresh has started, so this answer may be out of date.
  clearTimeout(timer);
  timer = setTimeout(refresh, POLL_MS);
  if (state) draw(state);
  else drawFailure(error);
}

async function read() {
  await offerZones();
  const prefix = byId("find").value.trim();
  const [clock, users] = await Promise.all([call("GET", "/dev/clock"), call("GET", path`/dev/users?prefix=${prefix}`)]);
  const state = { clock, users: { ...users, prefix } };
  if (location.hash === "#everyone") return { ...state, everyone: await readEveryone() };
  const userId = chosenUserId() ?? users.items[0]?.userId;
  return { ...state, userId, ...(userId && (await readUser(userId))) };
}

async function readUser(userId) {
  try {
    const user = await call("GET", path`/dev/users/${userId}`);
    return { user, adherence: await readAdherence(user) };
  } catch (error) {
    if (error.status === 500) return { absent: `“${userId}” can't be shown: ${error.message}.` };
    if (error.status === 404) return { absent: `There is no user “${userId}”.` };
    throw error;
  }
}

function drawConnection(state, text) {
  document.body.className = state;
  setText(byId("connection"), text);
}

function drawFailure(error) {
  if (error?.message === STARTING) drawConnection("starting", "Starting");
  else drawConnection("lost", `Not connected: ${error instanceof Refusal ? error.message : "is daybell dev running?"}`);
}

function draw({ clock, users, userId, user, adherence, absent, everyone }) {
  drawConnection("live", "Live");
  drawClock(clock, user);
  drawUsers(users, userId);
  setText(byId("absent"), absent ?? "");
  byId("welcome").hidden = Boolean(user ?? absent ?? everyone);
  byId("add-user").classList.toggle("primary", !byId("welcome").hidden);
  byId("day").hidden = byId("phones").hidden = byId("folds").hidden = !user;
  byId("everyone").hidden = !everyone;
  byId("to-everyone").ariaCurrent = Boolean(everyone);
  if (everyone) drawEveryone(everyone, clock);
  if (!user) return;
  // Put the user in the URL. Otherwise the page would switch to any new user whose id sorts first.
  if (!chosenUserId()) history.replaceState(null, "", linkTo(user.userId));
  for (const drawPart of PARTS) drawPart(user);
  if (adherence) drawAdherence(adherence, user);
}

changes.addEventListener("change", refresh);
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
byId("find").oninput = byId("adherence-fold").ontoggle = byId("device").onchange = refresh;
refresh();
