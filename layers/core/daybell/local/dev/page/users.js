// The list of users, and the form that adds one with a pretend phone.

import { call, ifUserExists, path, wrongField } from "./api.js";
import { openForm } from "./dialogs.js";
import { byId, drawList, el, setText } from "./dom.js";
import { minuteOf, placeOf, skyOf } from "./time.js";

const MAX_USERS_WITHOUT_SEARCH = 8;

export const chosenUserId = () => new URLSearchParams(location.hash.slice(1)).get("user") || null;

export const linkTo = (userId) => `#${new URLSearchParams({ user: userId })}`;

export function drawUsers({ items, more, prefix }, shownId) {
  drawList(byId("users"), items, ({ userId }) => userId, (user) => drawUser(user, user.userId === shownId));
  const nobody = prefix && !items.length ? `No user's id begins with “${prefix}”.` : "";
  setText(byId("users-note"), more ? "There are more. Type the start of an id." : nobody);
  if (items.length > MAX_USERS_WITHOUT_SEARCH) byId("find").hidden = false;
}

function drawUser(user, isShown) {
  const { userId, timezone, nowLocal } = user;
  const link = el(
    "a",
    { href: linkTo(userId), ariaCurrent: isShown, title: userId },
    el("i", { className: `sky ${skyOf(user)}` }),
    el("span", { className: "grow" }, el("b", {}, userId), el("small", {}, placeOf(timezone))),
    el("time", {}, nowLocal && minuteOf(nowLocal)),
  );
  return el("li", {}, link);
}

export async function offerZones() {
  if (byId("zones").hasChildNodes()) return;
  const { items } = await call("GET", "/dev/zones");
  byId("zones").replaceChildren(...items.map((zone) => el("option", { value: zone })));
}

/** Throws a Refusal that states the rule if nobody could have this id. */
export async function userExists(userId) {
  try {
    return (await call("GET", path`/dev/user-id?userId=${userId}`)).exists;
  } catch (error) {
    throw error.status === 422 ? wrongField("/userId", error.causes[0].detail) : error;
  }
}

export async function addUser(userId, timezone, provider) {
  // Set the zone on the user first: that request refuses an invalid zone and says why, whereas the device's request
  // would silently ignore it.
  await call("PATCH", path`/v1/users/${userId}`, { timezone });
  await addPhone(userId, timezone, provider);
}

export function addPhone(userId, timezone, provider = "expo") {
  const token = crypto.getRandomValues(new BigUint64Array(2)).join("").padStart(40, "0");
  const tokens = provider === "expo" ? { token: `ExponentPushToken[${token}]` } : { native: { provider, token } };
  return call("PUT", ifUserExists(path`/v1/users/${userId}/devices/phone`), { ...tokens, timezone });
}

byId("add-user").onclick = () => {
  const values = { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  openForm(byId("user-dialog"), "Add a user", values, async (fields) => {
    const userId = fields.userId.value.trim();
    if (await userExists(userId)) throw wrongField("/userId", `There is already a user “${userId}”. Choose another id.`);
    await addUser(userId, fields.timezone.value, fields.provider.value);
    location.hash = linkTo(userId);
  });
};
