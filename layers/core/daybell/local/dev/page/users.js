// The list of users, and the form that adds one with a pretend phone.

import { action, call, path } from "./api.js";
import { byId, drawList, el } from "./dom.js";
import { minuteOf, placeOf, skyOf, wallNow } from "./time.js";

const MAX_USERS_WITHOUT_SEARCH = 8;

export const chosenUserId = () => new URLSearchParams(location.hash.slice(1)).get("user");

export const linkTo = (userId) => `#${new URLSearchParams({ user: userId })}`;

export const newToken = () => `ExponentPushToken[${Math.random().toString(36).slice(2)}]`;

export function drawUsers({ items, more }, shownId) {
  const rows = items.map((user) => ({
    id: user.userId,
    place: placeOf(user.timezone),
    time: user.timezone && minuteOf(wallNow(user)),
    sky: skyOf(user),
  }));
  drawList(byId("users"), rows, drawUser);
  for (const link of byId("users").querySelectorAll("a")) link.ariaCurrent = link.hash === linkTo(shownId);
  byId("more-users").hidden = !more;
  if (items.length > MAX_USERS_WITHOUT_SEARCH) byId("find").hidden = false;
}

function drawUser({ id, place, time, sky }) {
  const names = el("span", { className: "grow" }, el("b", {}, id), el("small", {}, place));
  const link = el("a", { href: linkTo(id) }, el("i", { className: `sky ${sky}` }), names, el("time", {}, time));
  return el("li", {}, link);
}

export async function offerZones() {
  const { items } = await call("GET", "/dev/zones");
  byId("zones").replaceChildren(...items.map((zone) => el("option", { value: zone })));
}

const form = byId("add-user");
form.elements.timezone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
form.onsubmit = action(async () => {
  const userId = form.elements.userId.value.trim();
  const device = { token: newToken(), timezone: form.elements.timezone.value };
  // Set the zone on the user first: that request refuses an invalid zone and says why, whereas the device's request
  // would silently ignore it.
  await call("PATCH", path`/v1/users/${userId}`, { timezone: device.timezone });
  await call("PUT", path`/v1/users/${userId}/devices/phone`, device);
  form.elements.userId.value = "";
  location.hash = linkTo(userId);
});
