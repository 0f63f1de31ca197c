// The phone of each of the user's caregivers, and the form that links another.

import { button } from "./actions.js";
import { call, ifUserExists, path, wrongField } from "./api.js";
import { openForm } from "./dialogs.js";
import { byId, drawList, el } from "./dom.js";
import { drawNotification, notificationsOn, whyEmpty } from "./notifications.js";
import { openPatient } from "./patient.js";
import { controls } from "./rows.js";
import { minuteOf, skyOf } from "./time.js";
import { addUser, linkTo, userExists } from "./users.js";

const RIGHTS = { view: "see", answer: "answer" };

const dialog = byId("caregiver-dialog");

export function drawCaregivers(user) {
  const keyOf = ({ userId }) => `${user.userId}/${userId}`;
  drawList(byId("caregivers"), user.caregivers, keyOf, (caregiver) => drawCaregiver(caregiver, user));
  byId("add-caregiver").hidden = !user.hasRoomForCaregiver;
  byId("add-caregiver").onclick = () => openLink(user);
}

function openLink(user, caregiver) {
  const { userId = "", name = "", can = [], categories } = caregiver ?? {};
  const values = { userId, name, view: can.includes("view"), answer: can.includes("answer") };
  dialog.querySelector("[name=userId]").readOnly = Boolean(caregiver);
  openForm(dialog, caregiver ? `Edit the link to ${userId}` : "Add a caregiver", values, (fields) => {
    const caregiverId = fields.userId.value.trim();
    if (!caregiver && user.caregivers.some((each) => each.userId === caregiverId)) {
      throw wrongField("/userId", `“${caregiverId}” is already a caregiver. Edit that link instead.`);
    }
    const rights = Object.keys(RIGHTS).filter((right) => fields[right].checked);
    return saveLink(user, caregiverId, { name: fields.name.value, can: rights, categories });
  });
}

/** A caregiver is a user too. One who doesn't exist yet is added, but only once nothing else is wrong with the link. */
async function saveLink({ userId, timezone }, caregiverId, link) {
  const put = () => call("PUT", ifUserExists(path`/v1/users/${userId}/caregivers/${caregiverId}`), link);
  const exists = await userExists(caregiverId);
  try {
    await put();
  } catch (error) {
    if (exists || error.status !== 404 || !(await userExists(userId))) throw error;
    await addUser(caregiverId, timezone);
    await put();
  }
}

function drawCaregiver(caregiver, user) {
  const { userId, name, can, nowLocal, devices } = caregiver;
  const device = devices.find(({ active }) => active) ?? devices[0];
  const notifications = notificationsOn(caregiver, device);
  const unlink = () => call("DELETE", path`/v1/users/${user.userId}/caregivers/${userId}`);
  const rights = can.length ? `May ${can.map((right) => RIGHTS[right]).join(" and ")} doses.` : "Is only alerted.";
  const link = el("a", { href: linkTo(userId) }, userId);
  return el(
    "li",
    {},
    el(
      "div",
      { className: "row" },
      el("p", { className: "grow" }, link, ", a caregiver", el("small", {}, `Knows ${user.userId} as “${name}”. ${rights}`)),
      controls(
        can.includes("view") && button("Open the app", () => openPatient(caregiver, user), `of ${userId}`),
        button("Edit", () => openLink(user, caregiver), `the link to ${userId}`),
        button("Unlink", unlink, userId),
      ),
    ),
    el(
      "div",
      { className: `phone small sky ${skyOf(caregiver)}` },
      el("p", { className: "clock" }, nowLocal ? minuteOf(nowLocal) : "--:--"),
      el(
        "ol",
        { className: "notifications", ariaLabel: `On the phone of ${userId}`, ariaLive: "polite", tabIndex: 0 },
        ...notifications.map((each) => drawNotification(each, caregiver, user.categoryNames)),
      ),
      el("p", { className: "note" }, !notifications.length && whyEmpty(caregiver, device)),
    ),
  );
}
