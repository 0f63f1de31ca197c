// Asks the server what is true, and draws it. The page keeps no state but the chosen user, in its address.

import { drawAccount } from "./account.js";
import { call, changes, path } from "./api.js";
import { byId, setText } from "./dom.js";
import { drawPhone } from "./phone.js";
import { drawTimeline } from "./timeline.js";
import { chosenUserId, drawUsers, linkTo, offerZones } from "./users.js";

const POLL_MS = 700;

let latest = 0;
let timer;

async function refresh() {
  const turn = ++latest;
  clearTimeout(timer);
  const state = document.hidden ? undefined : await read().catch(() => null);
  if (turn !== latest) return; // A click has asked again since, and this answer may be from before it.
  timer = setTimeout(refresh, POLL_MS);
  if (state !== undefined) drawConnection(state !== null);
  if (state) draw(state);
}

async function read() {
  const users = await call("GET", path`/dev/users?prefix=${byId("find").value.trim()}`);
  const userId = chosenUserId() ?? users.items[0]?.userId;
  return { users, user: userId && (await call("GET", path`/dev/users/${userId}`).catch(unlessErased)) };
}

function unlessErased(error) {
  if (error.status !== 404) throw error;
  history.replaceState(null, "", "/");
}

function drawConnection(live) {
  byId("connection").className = live ? "live" : "lost";
  setText(byId("connection"), live ? "Live" : "Not connected. Is daybell dev running?");
}

function draw({ users, user }) {
  drawUsers(users, user?.userId);
  byId("welcome").hidden = Boolean(user);
  byId("handset").hidden = byId("details").hidden = !user;
  if (!user) return;
  // Pinned, or a new user who sorts first would take the screen.
  if (!chosenUserId()) history.replaceState(null, "", linkTo(user.userId));
  drawPhone(user);
  drawAccount(user);
  drawTimeline(user);
}

changes.addEventListener("change", refresh);
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
byId("find").oninput = byId("device").onchange = refresh;
refresh();
offerZones();
