// One phone. Its app runs in a context of its own, with a virtual clock and a network that leads only to the API.
import { createContext, runInContext } from "node:vm";

import { bundles } from "./bundles.mjs";
import { courierOf } from "./courier.mjs";
import { scheduleOf } from "./schedule.mjs";
import { tasksOf } from "./tasks.mjs";
import { timeOf } from "./time.mjs";
import { trayOf } from "./tray.mjs";

const [API_URL] = process.argv.slice(2);
const DEV_URL = "http://127.0.0.1:8787";
const VIRTUAL_DATE = `Date = class extends Date {
  static now = clock;
  constructor(...given) { super(...(given.length > 0 ? given : [clock()])); }
}`;

/** What outlives the app's process. Tests read and set these fields. */
const phone = {
  os: "android",
  /** For iOS: simulator, development, adHoc or store. */
  build: "store",
  expoGo: false,
  /** Whether a running app is in front, with the screen unlocked. */
  inFront: true,
  /** False from `switchOff` until `switchOn`. */
  isOn: true,
  /** True from `forceStop` until the next launch. */
  forceStopped: false,
  zone: "Europe/Madrid",
  locale: "es-ES",
  permission: "undetermined",
  /** What the user answers when asked for a permission. */
  answer: "granted",
  prompts: 0,
  /** Android's permission: granted, denied, or undeclared in the app's manifest. */
  exactAlarms: "denied",
  exactAlarmPrompts: 0,
  /** Some makes of Android put off every exact alarm that isn't an alarm clock. */
  defersAlarmsBySeconds: 0,
  /** Android then throws at each alarm, as it does above its limit. */
  refusesAlarms: false,
  dropsSilentPushes: false,
  /** Without it the periodic task never runs, and no silent push wakes an iPhone. */
  backgroundRefresh: true,
  /** On Android, which waits longer for an app that is seldom used. */
  leastTaskIntervalMinutes: 15,
  /** If it is a number, the app's `Math.random` follows from it. */
  seed: null,
  nativeToken: "",
  /** False from when the app gives up its token until it asks for one again. */
  hasToken: true,
  releasedTokens: [],
  registrationInfo: null,
  /** up, down, silent (nothing ever answers), deaf (answers are lost), or a status that the gateway gives. */
  network: "up",
  /** A pattern, such as "^PUT .*alarms". The requests that match it never arrive. */
  failing: null,
  /** The same kind of pattern. The responses to the requests that match it take five seconds. */
  slow: null,
  expo: "up",
  /** Apple's or Google's, which gives out the native token. */
  pushService: "up",
  diskFull: false,
  session: null,
  storage: {},
  keychain: {},
  channels: {},
  buttons: {},
  tray: {},
  /** How many times a notification has been drawn. */
  alerts: 0,
  /** All that has been drawn. `at` is the true time, and `by` is alarm, push or app. */
  shown: [],
  lastPress: null,
  /** The name of the task for pushes and presses. */
  task: null,
  periodicTask: null,
  tasksRun: [],
  links: [],
  opened: [],
  requests: [],
  /** The `givenAt` of each request that had one. */
  givenAt: [],
  errors: [],
  /** The fields of each error about an answer for a patient. */
  dropped: [],
};

let app, daybell, screen;
/** Loads the app as far as the system does for a background task. */
let load;
/** How the app runs: opened by the user, left and so suspended, woken from that for a task, or headless for one. */
let mode;
const inFlight = new Set();
const lifecycle = {
  isRunning: () => Boolean(app),
  isInFront: () => mode === "opened" && phone.inFront,
  emit: (event, payload) => app?.emit(event, payload),
  runTask: (data) => tasks.runForPush(data),
  wake() {
    if (!app) boot("headless", load);
    if (mode === "suspended") mode = "woken";
  },
  rest() {
    if (mode === "headless") commands.kill();
    if (mode === "woken") mode = "suspended";
  },
};
const time = timeOf(() => mode !== "suspended");
const tray = trayOf(phone, time, lifecycle);
const tasks = tasksOf(phone, time, lifecycle);
const schedule = scheduleOf(phone, time, tray.fire);
const courier = courierOf(phone, time, tray.receive);

async function settle() {
  do {
    await Promise.allSettled(inFlight);
    await new Promise(setImmediate);
  } while (inFlight.size > 0);
}

async function waitUntil(end) {
  do await settle();
  while (courier.handOverStored() || time.step(end));
}

const wait = (seconds) => waitUntil(time.now() + seconds * 1000);

/** Time passes only while the promise has nothing else to wait for. */
async function outcome(promise) {
  let ended = false;
  promise.catch(() => {}).finally(() => (ended = true));
  for (let seconds = 0; await settle().then(() => !ended); seconds++) {
    if (seconds > 600) throw new Error("the call never ended");
    await wait(1);
  }
  return promise;
}

async function answerAsExpo({ body }) {
  if (phone.expo !== "up") throw new TypeError("Network request failed");
  const expoPushToken = `ExponentPushToken[${JSON.parse(body).deviceToken}]`;
  return { ok: true, json: async () => ({ data: { expoPushToken } }) };
}

async function callApi(path, request) {
  if (phone.network === "down") throw new TypeError("Network request failed");
  if (phone.failing && `${request.method} ${path}`.match(phone.failing)) throw new TypeError("Network request failed");
  if (typeof phone.network === "number") return Response.json({ message: "Refused" }, { status: phone.network });
  const response = await fetch(API_URL + path, request);
  const body = await response.text();
  if (phone.network === "deaf") throw new TypeError("Network request failed");
  return new Response(body || null, { status: response.status, headers: response.headers });
}

function phoneFetch(url, request = { method: "GET" }) {
  if (url.startsWith("https://exp.host/")) return answerAsExpo(request);
  if (!url.startsWith(`${DEV_URL}/`)) throw new Error(`this phone has no route to ${url}`);
  const path = url.slice(DEV_URL.length);
  phone.requests.push(`${request.method} ${path}`);
  const givenAt = new URL(url).searchParams.get("givenAt") ?? JSON.parse(request.body ?? "{}").givenAt;
  if (givenAt) phone.givenAt.push(givenAt);
  if (phone.network === "silent") return new Promise(() => {});
  const exchange = callApi(path, request).finally(() => inFlight.delete(exchange));
  inFlight.add(exchange);
  if (!(phone.slow && `${request.method} ${path}`.match(phone.slow))) return exchange;
  return exchange.finally(() => new Promise((resolve) => time.setSystemTimer(resolve, 5_000)));
}

/** A linear congruential generator, with the constants of Numerical Recipes. */
function random() {
  if (phone.seed === null) return Math.random();
  phone.seed = (Math.imul(phone.seed, 1664525) + 1013904223) >>> 0;
  return phone.seed / 2 ** 32;
}

function boot(how, loadApp = () => {}) {
  commands.kill();
  [mode, load, phone.forceStopped] = [how, loadApp, false];
  const context = createContext({
    phone,
    tray,
    tasks,
    schedule: schedule(),
    isInFront: lifecycle.isInFront,
    fetch: phoneFetch,
    AbortController,
    process: { env: {} },
    setTimeout: (run, delay) => time.setAppTimer(run, delay),
    setInterval: (run, every) => time.setAppTimer(run, every, every),
    clearTimeout: time.clear,
    console: { warn: report, error: report, debug() {} },
    clock: time.clock,
    random,
  });
  runInContext(`${VIRTUAL_DATE}; Math.random = random; global = globalThis`, context);
  bundles[phone.os].runInContext(context);
  app = context.app;
  load(context);
}

function report(error) {
  phone.errors.push(String(error?.message ?? error));
  if (error?.patientId) phone.dropped.push({ ...error });
}

async function getSession() {
  if (phone.session === "unreachable") throw new Error("the identity provider can't be reached");
  return phone.session;
}

function callOn(client, name, parameters) {
  const [owner, method] = name.startsWith("api.") ? [client.api, name.slice(4)] : [client, name];
  return outcome((async () => owner[method](...parameters))());
}

const commands = {
  get: (field) => phone[field],
  set: (fields) => void Object.assign(phone, fields),
  wait,
  waitUntil: (instant) => waitUntil(Date.parse(instant)),
  /** When the phone will next do something by itself, or null. */
  nextEvent: () => time.nextAt() && new Date(Math.ceil(time.nextAt())).toISOString(),
  /** Sets the phone's clock, as its user might. Timers keep their delays. */
  shiftClock(seconds) {
    time.shiftClock(seconds * 1000);
    schedule().followClock();
  },
  /** Moves the true time. What the system has pending happens on the way, but the app's timers keep their delays. */
  async setClock(instant) {
    const end = Date.parse(instant);
    time.shiftAppTimers(end - time.now());
    time.goBackTo(end);
    await waitUntil(end);
  },
  emit: (event, payload) => app.emit(event, payload),

  /** Ends the app's process, as the system does when it needs the memory. */
  kill() {
    time.clearAppTimers();
    tasks.abandon();
    app = daybell = screen = mode = undefined;
  },

  /** The user turns to another app. This one's timers stand still, except during a task. */
  leave() {
    if (mode !== "opened") return;
    mode = "suspended";
    app.emit("change", "background");
  },

  /** Brings back an app that was left, and returns false if it has to be launched instead. */
  resume() {
    if (!app || mode === "headless") return false;
    mode = "opened";
    app.emit("change", "active");
    return true;
  },

  /** From Android's settings, or with a swipe on iOS. Nothing wakes the app until the user launches it. */
  forceStop() {
    commands.kill();
    schedule().forceStop();
    phone.forceStopped = true;
    if (phone.os === "android") phone.tray = {};
  },

  switchOff() {
    commands.kill();
    schedule().switchOff();
    Object.assign(phone, { isOn: false, tray: {} });
  },

  /** It includes the first unlock, before which Android gives the app nothing. */
  switchOn() {
    phone.isOn = true;
    schedule().switchOn();
  },

  /** Android ends the app and deletes its exact alarms, and tells nobody. */
  revokeExactAlarms() {
    commands.kill();
    phone.exactAlarms = "denied";
    schedule().revokeExact();
  },

  /** What expo-notifications lists as scheduled. On Android that is its own file. */
  scheduled: () => schedule().list(),
  /** The true time at which each notification that the system holds will fire, by identifier. */
  alarms: () => Object.fromEntries([...schedule().held()].map(([id, { timer }]) => [id, new Date(timer.at)])),
  scheduleOwn: (identifier, seconds, trigger) => app.scheduleOwn(identifier, time.clock() + seconds * 1000, trigger),
  runPeriodicTask: tasks.runPeriodic,

  /** iOS keeps the keychain, in which expo-notifications has its registration too. */
  reinstall() {
    commands.kill();
    for (const { identifier } of schedule().list()) schedule().cancel(identifier);
    Object.assign(phone, { task: null, periodicTask: null });
    Object.assign(phone, { storage: {}, buttons: {}, tray: {}, permission: "undetermined", prompts: 0 });
    if (phone.os === "android") Object.assign(phone, { keychain: {}, registrationInfo: null, channels: {} });
  },

  /** With `backgroundTasks` the app has the example's, and the system starts it for them with the same options. */
  launch({ ownRouter, backgroundTasks, ...options }) {
    const onOpen = ownRouter && ((push) => phone.opened.push(push));
    boot("opened", (context) => {
      daybell = context.launchedClient = new app.Daybell({ baseUrl: DEV_URL, getSession, onOpen, ...options });
      if (backgroundTasks) app.loadBackgroundTask();
    });
  },

  call: (name, ...parameters) => callOn(daybell, name, parameters),
  /** Makes a call, and doesn't wait for its end. */
  begin: (name) => void daybell[name]().catch(report),
  callForPatient: (patientId, name, ...parameters) => callOn(daybell.forPatient(patientId), name, parameters),
  hidePushesInFront: () => app.hidePushesInFront(),

  /** The push arrives, whatever the network. */
  receive: tray.receive,
  /** A provider has accepted the push, which may arrive now, later or never. */
  deliver: courier.deliver,
  press: tray.press,

  /** Runs the example's task with the last press. */
  async wakeBackgroundTask() {
    boot("headless", () => app.loadBackgroundTask());
    await settle();
    tasks.runForPush(phone.lastPress);
  },

  launchExample({ backgroundTasks } = {}) {
    boot("opened", () => backgroundTasks && app.loadBackgroundTask());
    screen = app.renderExample();
  },

  launchTutorial() {
    boot("opened");
    screen = app.renderTutorial();
  },

  switches: () => Object.fromEntries(find("Switch").map((props) => [props.accessibilityLabel, props.value])),
  texts: () => find("Text").map((props) => props.children),
  toggle(label) {
    const { onValueChange, value } = find("Switch").find((props) => props.accessibilityLabel.startsWith(label));
    onValueChange(!value);
  },
  ticks: () =>
    Object.fromEntries(find("Pressable").map((props) => [props.accessibilityLabel, props.accessibilityState.checked])),
  tick: (label) => void find("Pressable").find((props) => props.accessibilityLabel.startsWith(label)).onPress(),
  buttonTitles: () => find("Button").map((props) => props.title),
  click: (title) => void find("Button").find((props) => props.title === title).onPress(),
};

const find = (type) => screen.root.findAllByType(type).map(({ props }) => props);

export async function perform(command, ...parameters) {
  const value = await commands[command](...parameters);
  await wait(0);
  tasks.runPeriodicIfDue();
  await wait(0);
  return value;
}
