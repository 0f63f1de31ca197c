// One phone. Its app runs in a context of its own, with a virtual clock and a network that leads only to the API.
import { createContext, runInContext } from "node:vm";

import { bundles } from "./bundles.mjs";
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
  zone: "Europe/Madrid",
  locale: "es-ES",
  permission: "undetermined",
  answer: "granted",
  prompts: 0,
  nativeToken: "",
  releasedTokens: [],
  registrationInfo: null,
  /** up, down, silent (nothing ever answers), deaf (answers are lost), or a status that the gateway gives. */
  network: "up",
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
  lastPress: null,
  task: null,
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
let now = Date.now();
let timers = new Set();
const inFlight = new Set();
const tray = trayOf(phone, {
  isRunning: () => Boolean(app),
  isInFront: () => Boolean(app) && phone.inFront,
  emit: (event, payload) => app?.emit(event, payload),
  now: () => now,
});

function schedule(run, delay = 0, every = undefined) {
  const timer = { run, at: now + delay, every };
  timers.add(timer);
  return timer;
}

async function settle() {
  do {
    await Promise.allSettled(inFlight);
    await new Promise(setImmediate);
  } while (inFlight.size > 0);
}

/** Runs the earliest timer that is due by `end`, if there is one. */
async function tick(end) {
  await settle();
  const [timer] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
  if (!timer) return false;
  now = timer.at;
  if (timer.every) timer.at += timer.every;
  else timers.delete(timer);
  timer.run();
  return true;
}

async function wait(seconds) {
  const end = now + seconds * 1000;
  while (await tick(end));
  now = end;
}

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
  if (typeof phone.network === "number") return Response.json({ message: "Refused" }, { status: phone.network });
  const response = await fetch(API_URL + path, request);
  const body = await response.text();
  if (phone.network === "deaf") throw new TypeError("Network request failed");
  return new Response(body || null, { status: response.status, headers: response.headers });
}

function phoneFetch(url, request) {
  if (url.startsWith("https://exp.host/")) return answerAsExpo(request);
  if (!url.startsWith(`${DEV_URL}/`)) throw new Error(`this phone has no route to ${url}`);
  const path = url.slice(DEV_URL.length);
  phone.requests.push(`${request.method} ${path}`);
  const givenAt = new URL(url).searchParams.get("givenAt") ?? JSON.parse(request.body ?? "{}").givenAt;
  if (givenAt) phone.givenAt.push(givenAt);
  if (phone.network === "silent") return new Promise(() => {});
  const exchange = callApi(path, request).finally(() => inFlight.delete(exchange));
  inFlight.add(exchange);
  return exchange;
}

function boot() {
  commands.kill();
  const clear = (timer) => timers.delete(timer);
  const context = createContext({
    phone,
    tray,
    fetch: phoneFetch,
    AbortController,
    process: { env: {} },
    setTimeout: (run, delay) => schedule(run, delay),
    setInterval: (run, every) => schedule(run, every, every),
    clearTimeout: clear,
    console: { warn: report, error: report, debug() {} },
    clock: () => now,
  });
  runInContext(`${VIRTUAL_DATE}; global = globalThis`, context);
  bundles[phone.os].runInContext(context);
  app = context.app;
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
  /** Sets the phone's clock, as its user might. Timers keep their delays. */
  shiftClock(seconds) {
    now += seconds * 1000;
    for (const timer of timers) timer.at += seconds * 1000;
  },
  setClock: (instant) => commands.shiftClock((Date.parse(instant) - now) / 1000),
  emit: (event, payload) => app.emit(event, payload),

  kill() {
    timers = new Set();
    app = daybell = screen = undefined;
  },

  /** iOS keeps the keychain, in which expo-notifications has its registration too. */
  reinstall() {
    commands.kill();
    Object.assign(phone, { storage: {}, buttons: {}, tray: {}, permission: "undetermined", prompts: 0 });
    if (phone.os === "android") Object.assign(phone, { keychain: {}, registrationInfo: null, channels: {} });
  },

  launch({ ownRouter, ...options }) {
    boot();
    const onOpen = ownRouter && ((push) => phone.opened.push(push));
    daybell = new app.Daybell({ baseUrl: DEV_URL, getSession, onOpen, ...options });
  },

  call: (name, ...parameters) => callOn(daybell, name, parameters),
  callForPatient: (patientId, name, ...parameters) => callOn(daybell.forPatient(patientId), name, parameters),
  hidePushesInFront: () => app.hidePushesInFront(),

  receive: tray.receive,
  press: tray.press,

  async wakeBackgroundTask() {
    boot();
    app.loadBackgroundTask();
    await settle();
    app.emit("task", { data: phone.lastPress, executionInfo: { taskName: phone.task } });
  },

  launchExample() {
    boot();
    screen = app.renderExample();
  },

  launchTutorial() {
    boot();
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
  return value;
}
