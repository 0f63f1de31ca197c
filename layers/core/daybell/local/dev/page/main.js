// Polls the server and draws its state. The page's only state of its own is the chosen user, kept in the URL.

import { drawAccount } from "./account.js";
import { call, changes, path } from "./api.js";
import { byId, setText } from "./dom.js";
import { drawPhone } from "./phone.js";
import { drawTimeline } from "./timeline.js";
import { chosenUserId, drawUsers, linkTo, offerZones } from "./users.js";

const POLL_MS = 700;

let latestRefresh = 0;
let timer;

async function refresh() {
  const thisRefresh = ++latestRefresh;
  clearTimeout(timer);
  const state = document.hidden ? undefined : await read().catch(() => null);
  if (thisRefresh !== latestRefresh) return; // A newer refresh has started, so this answer may be out of date.
  timer = setTimeout(refresh, POLL_MS);
  if (state !== undefined) drawConnection(state !== null);
  if (state) draw(state);
}

async function read() {
  const users = await call("GET", path`/dev/users?prefix=${byId("find").value.trim()}`);
  const userId = chosenUserId() ?? users.items[0]?.userId;
  return { users, user: userId && (await call("GET", path`/dev/users/${userId}`).catch(forgetErasedUser)) };
}

function forgetErasedUser(error) {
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
  // Put the user in the URL. Otherwise the page would switch to any new user whose id sorts first.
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
