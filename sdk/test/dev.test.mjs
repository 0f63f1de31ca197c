// The client and the testing helper against a real `daybell dev`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, beforeEach, test } from "node:test";
import { Daybell, parseEvent } from "daybell-sdk";
import { startDaybell } from "daybell-sdk/testing";
import { callEveryRoute, TODAY } from "./everyRoute.mjs";
import { skipWaits } from "./servers.mjs";

const PILL = { category: "safety", title: "Pill", schedule: { times: ["08:00"] }, escalateAfterMinutes: 60 };
const DOSE = { label: "pill", localDate: TODAY, slot: "08:00" };

let onEvent;
const dev = await startDaybell({ clock: `${TODAY}T07:00Z`, onEvent: (envelope) => onEvent(parseEvent(envelope)) });
const daybell = dev.client;
after(() => dev.stop());
beforeEach(async () => {
  onEvent = () => {};
  await dev.reset();
});

async function signUp(userId) {
  await daybell.createUser(userId, { timezone: "UTC" });
  await daybell.putDevice(userId, "phone", { token: `ExponentPushToken[${userId}]` });
}

/** The backend's and the operator's routes. Where two paths are one operation, either stands for both. */
function documentedRoutes() {
  const { paths } = JSON.parse(readFileSync(new URL("../../docs/openapi.json", import.meta.url), "utf8"));
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations)
      .filter(([, { tags }]) => !tags.includes("app"))
      .map(([method, { operationId, parameters = [] }]) => ({
        name: `${operationId.split("_v1_")[0]} ${path.replace("/skipped/", "/done/")}`,
        pattern: new RegExp(`^${method.toUpperCase()} ${path.replace(/{\w+}/g, "[^/]+")}$`),
        isPaged: parameters.some(({ name }) => name === "cursor"),
      })),
  );
}

test("every route of the document has a method that works, and each paged one follows its cursor", async () => {
  const requests = [];
  async function fetchWithAnAddedPage(url, request) {
    const { pathname, searchParams } = new URL(url);
    const line = `${request.method} ${pathname}`;
    const isAddedPage = searchParams.get("cursor") === "made-up";
    requests.push({ line, isAddedPage });
    if (isAddedPage) return Response.json({ items: [] });
    const response = await fetch(url, request);
    if (!(response.ok && routes.some(({ pattern, isPaged }) => isPaged && pattern.test(line)))) return response;
    const page = await response.json();
    return Response.json({ ...page, cursor: page.cursor ?? "made-up" });
  }
  const routes = documentedRoutes();
  await callEveryRoute(new Daybell({ baseUrl: dev.url, fetch: fetchWithAnAddedPage }), dev);

  const isCalled = ({ pattern, isPaged }) =>
    requests.some((each) => pattern.test(each.line) && each.isAddedPage === isPaged);
  const called = new Set(routes.filter(isCalled).map(({ name }) => name));
  assert(called.size > 70);
  assert.deepEqual(
    routes.map(({ name }) => name).filter((name) => !called.has(name)),
    [],
  );
});

test("a write whose response is lost is repeated, and happens once", async (t) => {
  skipWaits(t);
  let isRetry = false;
  let lost = 0;
  async function losingEachFirstResponse(url, request) {
    const response = await fetch(url, request);
    const isConditional = request.headers["if-none-match"];
    if (request.method === "GET" || isConditional || /\/(test|pings)$/.test(url) || !(isRetry = !isRetry))
      return response;
    lost++;
    throw new TypeError("fetch failed");
  }
  const happened = async (client) => {
    await dev.reset();
    await callEveryRoute(client, dev);
    await dev.settle();
    const pushes = (await dev.pushes()).map(({ userId, content }) => `${userId} ${content.data.daybell.kind}`);
    return [...pushes, ...(await dev.events()).map(({ userId, type }) => `${userId} ${type}`)].sort();
  };
  const expected = await happened(daybell);
  assert.deepEqual(await happened(new Daybell({ baseUrl: dev.url, fetch: losingEachFirstResponse })), expected);
  assert(lost > 30 && expected.includes("rosa snooze") && expected.includes("rosa notification"));
});

test("a retried answer or undo doesn't replace what the user has answered meanwhile", async (t) => {
  skipWaits(t);
  await signUp("rosa");
  await daybell.putReminder("rosa", "pill", PILL);
  t.mock.timers.enable({ apis: ["Date"] });
  for (const method of ["markDone", "undoDone"]) {
    t.mock.timers.setTime(Number(await dev.advance({ hours: 1 })));
    let tries = 0;
    async function losingTheFirstResponse(url, request) {
      const response = await fetch(url, request);
      if (tries++) return response;
      await dev.advance({ seconds: 5 });
      await daybell.markSkipped("rosa", DOSE);
      t.mock.timers.setTime(Number(await dev.advance({ seconds: 5 })));
      throw new TypeError("fetch failed");
    }
    await new Daybell({ baseUrl: dev.url, fetch: losingTheFirstResponse })[method]("rosa", DOSE);
    const [dose] = await daybell.listOccurrences("rosa", { from: TODAY, to: TODAY }).toArray();
    assert.deepEqual([method, tries, dose.state], [method, 2, "skipped"]);
  }
});

test("no write brings back an erased user", async () => {
  await signUp("leo");
  await signUp("rosa");
  const { etag } = await daybell.putReminder("rosa", "pill", PILL);
  await daybell.admin.putDefault("lunch", { title: "Lunch", schedule: { times: ["12:30"] } });
  await daybell.eraseUser("rosa");

  const own = { ...PILL, timezone: "UTC" };
  const device = { token: "ExponentPushToken[again]" };
  const refused = {
    patchUser: [{ timezone: "UTC" }],
    putDevice: ["phone", device],
    putAlarms: ["phone", { sequence: 1, armed: [] }],
    putReminder: ["pill", own],
    createReminder: ["pill", own],
    patchReminder: ["lunch", { title: "Again" }],
    resetReminder: ["lunch"],
    putCaregiver: ["leo", { name: "Mum" }],
    putNotification: ["hello", { title: "Hello" }],
    markDone: [DOSE],
    markSkipped: [DOSE],
    undoDone: [DOSE],
    snooze: ["0".repeat(24), 10],
    markOpened: ["0".repeat(24)],
    sendTest: [],
  };
  const deletions = {
    eraseUser: [],
    deleteDevice: ["phone"],
    deleteReminder: ["lunch"],
    deleteCaregiver: ["leo"],
    deleteNotification: ["hello"],
  };
  const statuses = {};
  for (const [method, rest] of Object.entries({ ...refused, ...deletions })) {
    statuses[method] = await daybell[method]("rosa", ...rest).then(
      () => "ok",
      (error) => error.status,
    );
  }
  assert.deepEqual(
    Object.keys(refused).filter((method) => statuses[method] !== 404),
    [],
  );
  await assert.rejects(daybell.putReminder("rosa", "pill", own, { etag }), { status: 412 });
  await assert.rejects(daybell.putDevice("rosa", "phone", device, { background: true }), { status: 409 });
  await assert.rejects(daybell.putCaregiver("leo", "rosa", { name: "Son" }), { status: 404 });
  const [imported] = await daybell.admin.importUsers({ users: [{ userId: "rosa", user: { timezone: "UTC" } }] });
  assert.equal(imported.user, "erased");
  await assert.rejects(daybell.getUser("rosa"), { status: 404, code: "not_found" });

  const isAWrite = (name) => !/^(constructor$|get|list|export|for|createUser$|occurrencesOf$)/.test(name);
  assert.deepEqual(Object.getOwnPropertyNames(Daybell.prototype).filter(isAWrite).sort(), Object.keys(statuses).sort());
});

test("an error has the problem document, and an etag keeps two editors apart", async () => {
  const user = await daybell.createUser("auth0|o'neil+1@x.test", { timezone: "UTC" });
  const error = await daybell
    .putReminder(user.userId, "pill", { ...PILL, lateLimitMinutes: 0 })
    .catch((error) => error);
  assert.deepEqual([error.status, error.problem.status, error.errors[0].pointer], [422, 422, "/lateLimitMinutes"]);

  const { etag } = await daybell.createReminder(user.userId, "pill", PILL);
  await assert.rejects(daybell.createReminder(user.userId, "pill", PILL), { code: "already_exists" });
  await daybell.patchReminder(user.userId, "pill", { title: "Warfarin" }, { etag });
  await assert.rejects(daybell.putReminder(user.userId, "pill", PILL, { etag }), { code: "stale" });
  await daybell.patchUser(user.userId, { dailyCap: 3 }, { etag: user.etag });
  await assert.rejects(daybell.patchUser(user.userId, { dailyCap: 4 }, { etag: user.etag }), { code: "stale" });
});

test("an answer carries its times and the reminders that it leaves out", async () => {
  await signUp("rosa");
  for (const label of ["a", "b", "c"]) await daybell.putReminder("rosa", label, { ...PILL, group: "pill" });
  await dev.advanceTo(new Date(`${TODAY}T08:30Z`));
  const answers = async () =>
    (await daybell.listOccurrences("rosa", { from: TODAY, to: TODAY, limit: 1 }).toArray()).map(
      (each) => each.answeredAt,
    );
  const at = `${TODAY}T08:10:00Z`;
  await daybell.markDone("rosa", { ...DOSE, at: new Date(at), except: ["c"] });
  await daybell.undoDone("rosa", { ...DOSE, givenAt: `${TODAY}T09:20+01:00` });
  assert.deepEqual(await answers(), [at, at, null]);
  await daybell.undoDone("rosa", { ...DOSE, except: ["b", "c"] });
  assert.deepEqual(await answers(), [null, at, null]);
});

test("a move rings and escalates, the handler may call back, and a reset forgets it", async () => {
  await signUp("rosa");
  await signUp("leo");
  await daybell.putReminder("rosa", "pill", PILL);
  onEvent = (event) => event.type === "occurrence.unanswered" && daybell.markSkipped(event.userId, event);
  assert.deepEqual(await dev.advance({ hours: 2, minutes: 5, seconds: 30 }), new Date(`${TODAY}T09:05:30Z`));

  const [push, ...others] = await dev.pushes({ userId: "rosa" });
  assert.deepEqual(
    [push.deviceId, push.content.title, push.content.data.daybell.slot, others],
    ["phone", "Pill", "08:00", []],
  );
  assert.deepEqual(await dev.pushes({ userId: "leo" }), []);
  assert.deepEqual(
    (await dev.events()).map(({ type }) => type),
    ["occurrence.unanswered", "occurrence.skipped"],
  );
  assert.equal((await dev.events({ userId: "rosa", type: "occurrence.skipped" })).length, 1);

  await dev.reset();
  assert.deepEqual([await dev.now(), await dev.pushes(), await dev.events()], [new Date(`${TODAY}T07:00Z`), [], []]);
});

test("an uninstalled app's device is retired, until it is installed again", async () => {
  await signUp("rosa");
  await dev.uninstall("rosa", "phone");
  await daybell.sendTest("rosa");
  await dev.advance({ minutes: 30 });
  assert.equal((await dev.events({ type: "device.retired" }))[0].reason, "device_not_registered");
  await dev.reinstall("rosa", "phone");
  assert.equal((await daybell.listDevices("rosa"))[0].active, true);
});

test("a move fails with what the handler threw, and the event comes again", async () => {
  await signUp("rosa");
  const cause = new Error("the pager is down");
  onEvent = () => Promise.reject(cause);
  await daybell.eraseUser("rosa");
  await assert.rejects(dev.settle(), { message: /onEvent didn't take 1 of the events.*the pager is down/, cause });
  const handled = [];
  onEvent = ({ type }) => handled.push(type);
  await dev.advance({ minutes: 10 });
  assert.deepEqual(handled, ["user.erased"]);
});

test("a move that makes no sense is refused", async () => {
  for (const by of [70, undefined, { minute: 1 }, { minutes: NaN }, { hours: "1" }]) {
    await assert.rejects(dev.advance(by), /advance takes numbers/);
  }
  await assert.rejects(dev.advanceTo(`${TODAY}T06:00Z`), { status: 422 });
  await assert.rejects(dev.advance({ days: 32 }), { status: 422 });
});
