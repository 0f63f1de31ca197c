// Pending local notifications. It follows the Kotlin and Swift of expo-notifications 58.1.12, and each part names the
// class that it stands for. Where nobody has verified what a system does, it does what is worse for the user.
const HOUR_MS = 3_600_000;
const ANDROID_LIMIT = 500;
const IOS_LIMIT = 64;

function refusal(reason) {
  const code = "ERR_NOTIFICATIONS_FAILED_TO_SCHEDULE";
  return Object.assign(new Error(`Failed to schedule the notification. ${reason}`), { code });
}

const hasNull = (value) => value === null || (typeof value === "object" && Object.values(value).some(hasNull));

/** By the phone's clock. */
function instantOf({ type, timestamp, seconds, repeats }, time) {
  if (type === "date") return timestamp;
  if (type === "timeInterval" && !repeats) return time.clock() + seconds * 1000;
  throw new Error(`the stand-in phone has no repeating or "${type}" trigger`);
}

/** ExpoSchedulingDelegate, which keeps a file of its own beside the alarms that AlarmManager holds. */
function onAndroid(phone, time, fire) {
  const file = new Map();
  const alarms = new Map();

  function unset(identifier) {
    time.clear(alarms.get(identifier)?.timer);
    alarms.delete(identifier);
  }

  function cancel(identifier) {
    unset(identifier);
    file.delete(identifier);
  }

  /** An inexact alarm comes at the very end of its window. */
  function set(identifier, isExact = phone.exactAlarms === "granted") {
    const { request, at } = file.get(identifier);
    unset(identifier);
    if (alarms.size >= ANDROID_LIMIT) throw refusal(`Maximum limit of concurrent alarms ${ANDROID_LIMIT} reached`);
    if (phone.refusesAlarms) throw refusal("AlarmManager refused it");
    const lead = Math.max(0, at - time.clock());
    const deferral = request.trigger.delivery === "alarmClock" ? 0 : phone.defersAlarmsBySeconds * 1000;
    const delay = lead + (isExact ? deferral : Math.min(Math.floor(lead * 0.75), HOUR_MS));
    const ring = () => (cancel(identifier), fire(request));
    alarms.set(identifier, { isExact, timer: time.setSystemTimer(ring, delay) });
  }

  const unsetAll = () => [...alarms.keys()].forEach(unset);

  return {
    /** A past date succeeds, and removes what had that identifier. The record is saved before the alarm is set. */
    add(identifier, content, given) {
      const at = instantOf(given, time);
      if (at < time.clock()) return cancel(identifier);
      const { type, seconds, channelId = null, delivery = "bestEffort" } = given;
      const trigger = { type, repeats: false, channelId, ...(type === "date" ? { value: at, delivery } : { seconds }) };
      file.set(identifier, { request: { identifier, content, trigger }, at });
      set(identifier);
    },
    cancel,
    list: () => [...file.values()].map(({ request }) => request),
    held: () => alarms,
    forceStop: unsetAll,
    switchOff: unsetAll,

    /** NotificationsService, at the first unlock. One that fell due meanwhile is deleted unseen. */
    switchOn() {
      if (phone.forceStopped) return;
      for (const [identifier, { at }] of [...file]) {
        if (at < time.clock()) file.delete(identifier);
        else if (alarms.size < ANDROID_LIMIT) set(identifier);
      }
    },

    revokeExact: () => [...alarms].forEach(([identifier, { isExact }]) => isExact && unset(identifier)),
    followClock: () => [...alarms].forEach(([identifier, { isExact }]) => set(identifier, isExact)),
  };
}

/** SchedulerModule, over UNUserNotificationCenter. A date becomes a countdown, which ignores a change of the clock. */
function onIos(phone, time, fire) {
  const pending = new Map();

  function cancel(identifier) {
    time.clear(pending.get(identifier)?.timer);
    pending.delete(identifier);
  }

  const cancelAll = () => [...pending.keys()].forEach(cancel);

  return {
    /** Accounts differ on which survive above the limit, so here none does. No error is raised. */
    add(identifier, content, given) {
      const at = instantOf(given, time);
      const delay = (given.type === "date" ? at - (at % 1000) : at) - time.clock();
      if (delay <= 0) throw refusal("time interval must be greater than 0");
      if (hasNull(content.data)) throw refusal("userInfo must be a property list");
      const trigger = { class: "UNTimeIntervalNotificationTrigger", type: "timeInterval", repeats: false };
      const request = { identifier, content, trigger: { ...trigger, seconds: delay / 1000 } };
      const ring = () => (cancel(identifier), phone.isOn && fire(request));
      cancel(identifier);
      pending.set(identifier, { request, timer: time.setSystemTimer(ring, delay) });
      if (pending.size > IOS_LIMIT) cancelAll();
    },
    cancel,
    list: () => [...pending.values()].map(({ request }) => request),
    held: () => pending,
    /** Apps rely on their surviving a force-quit, but Apple doesn't promise it. */
    forceStop: cancelAll,
    switchOff() {},
    switchOn() {},
    revokeExact() {},
    followClock() {},
  };
}

/** Returns a function that gives the schedule of the phone's system. `fire` takes a request that has fallen due. */
export function scheduleOf(phone, time, fire) {
  const systems = { android: onAndroid(phone, time, fire), ios: onIos(phone, time, fire) };
  return () => systems[phone.os];
}
