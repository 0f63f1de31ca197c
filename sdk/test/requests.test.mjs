// What a request holds, and what the caller gets when it fails.
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { inspect } from "node:util";
import { ApiError, Daybell, InvalidCallError } from "daybell-sdk";
import { cut, hang, json, problem, recording, scripted, skipWaits } from "./servers.mjs";

const OK = json(200, { items: [] });
const PILL = { title: "Pill", schedule: { times: ["08:00"] } };
const CREDENTIALS = { accessKeyId: "given", secretAccessKey: "only-for-this-test" };
const DEPLOYMENT = "https://abc.execute-api.eu-west-1.amazonaws.com";

function setEnvironment(t, values) {
  const before = process.env;
  process.env = { ...before, ...values };
  t.after(() => (process.env = before));
}

test("an id that could change the route is refused before any request", async () => {
  const { daybell, requests } = recording({ baseUrl: "http://127.0.0.1" });
  const mark = { label: "pill", localDate: "2027-01-15" };
  for (const id of ["", ".", "..", "a/b", "a?b", "a#b", "%2e%2e", "a\nb", "\ud800", undefined, null, 7, ["a"], {}]) {
    const calls = [
      daybell.eraseUser(id),
      daybell.deleteReminder("rosa", id),
      daybell.createReminder("rosa", id, PILL),
      daybell.putDevice("rosa", id, {}),
      daybell.listMessages(id).toArray(),
      daybell.markDone("rosa", { ...mark, localDate: id }),
      daybell.undoDone("rosa", { ...mark, slot: id === undefined ? "" : id }),
      daybell.forPatient("leo", id).markDone(mark),
      daybell.admin.deleteDefault(id),
    ];
    await Promise.all(calls.map((call) => assert.rejects(call, InvalidCallError, inspect(id))));
  }
  await assert.rejects(daybell.markDone("rosa", { ...mark, at: new Date("never") }), /at is an invalid Date/);
  await assert.rejects(daybell.patchUser("rosa", {}, { etag: "" }), /"" is not a valid if-match/);
  assert.deepEqual(requests, []);
});

test("a value that JSON would turn into null is refused, as null removes a field or means now", async () => {
  const { daybell, requests } = recording({ baseUrl: "http://127.0.0.1" });
  const refuses = (call, message) => assert.rejects(call, { name: "InvalidCallError", message });
  await refuses(daybell.patchReminder("rosa", "pill", { escalateAfterMinutes: NaN }), "escalateAfterMinutes is NaN");
  await refuses(daybell.patchUser("rosa", { todayVars: { pace: 1 / 0 } }), "pace is Infinity");
  await refuses(daybell.putNotification("rosa", "n", { at: new Date("never") }), "at is an invalid Date");
  await refuses(daybell.markDone("rosa", { label: "pill", at: 7 }), "at must be a Date or a string, and is 7");

  await daybell.patchUser("rosa", { dailyCap: null, vars: { since: new Date(0) } });
  assert.deepEqual(
    requests.map(({ body }) => JSON.parse(body)),
    [{ dailyCap: null, vars: { since: "1970-01-01T00:00:00.000Z" } }],
  );
});

test("an address that isn't safe, or a wrong option, is refused at once", () => {
  const plain = [
    "http://example.test",
    "http://127.0.0.1.example.test",
    "http://localhost.example.test",
    "http://10.0.0.1",
  ];
  for (const baseUrl of [...plain, "ftp://localhost", "localhost:8787", "", undefined]) {
    assert.throws(() => recording({ baseUrl }), /baseUrl must be an https/);
  }
  for (const baseUrl of ["https://me:secret@localhost", "http://localhost?a", "http://localhost#a"]) {
    assert.throws(() => recording({ baseUrl }), /baseUrl can't have/);
  }
  for (const wrong of [{ retries: -1 }, { retries: NaN }, { timeoutMs: 0 }, { timeoutMs: Infinity }]) {
    assert.throws(() => recording({ baseUrl: "http://localhost", ...wrong }), /must be a whole number/);
  }
  assert.throws(() => new Daybell(), InvalidCallError);
});

test("loopback gets the dev token, and no credentials are asked for", async () => {
  const credentials = () => assert.fail("they were asked for");
  const plain = ["http://localhost:1", "http://127.0.0.1:1/", "http://[::1]:1"].map((baseUrl) => ({
    baseUrl,
    credentials,
  }));
  for (const options of [...plain, { baseUrl: "https://localhost:1" }]) {
    const { daybell, requests } = recording(options);
    await daybell.getUser("rosa");
    assert.equal(requests[0].headers.authorization, "Bearer dev-admin");
  }
});

test("the region is the option's, or else the host's, or else the environment's", async (t) => {
  async function regionOf(baseUrl, region) {
    const { daybell, requests } = recording({ baseUrl, region, credentials: CREDENTIALS });
    await daybell.getUser("rosa");
    return requests[0].headers.authorization.split("/")[2];
  }
  setEnvironment(t, { AWS_REGION: "sa-east-1", AWS_DEFAULT_REGION: "us-east-2" });
  assert.equal(await regionOf(DEPLOYMENT, "ap-south-1"), "ap-south-1");
  assert.equal(await regionOf(DEPLOYMENT), "eu-west-1");
  assert.equal(await regionOf("https://example.test"), "sa-east-1");
  delete process.env.AWS_REGION;
  assert.equal(await regionOf("https://example.test"), "us-east-2");
  delete process.env.AWS_DEFAULT_REGION;
  await assert.rejects(regionOf("https://example.test"), /pass region, or set AWS_REGION/);
});

test("credentials come from AWS's chain, and printing the client doesn't show them", async (t) => {
  setEnvironment(t, { AWS_PROFILE: "", AWS_ACCESS_KEY_ID: "chain", AWS_SECRET_ACCESS_KEY: "hidden" });
  const { daybell, requests } = recording({ baseUrl: DEPLOYMENT });
  await daybell.getUser("rosa");
  assert.match(requests[0].headers.authorization, /^AWS4-HMAC-SHA256 Credential=chain\//);
  assert.doesNotMatch(inspect(daybell, { depth: null, showHidden: true }), /hidden/);
});

test("credentials that fail or never come are named as the cause", async () => {
  const failing = recording({ baseUrl: DEPLOYMENT, credentials: () => Promise.reject(new Error("expired")) });
  await assert.rejects(failing.daybell.getUser("rosa"), /no AWS credentials .*: expired/);
  const slow = recording({ baseUrl: DEPLOYMENT, credentials: () => new Promise(hang), timeoutMs: 1, retries: 0 });
  await assert.rejects(slow.daybell.sendTest("rosa"), {
    message: /no AWS credentials: timed out/,
    outcomeUnknown: false,
  });
});

test("a redirect isn't followed", async (t) => {
  const { daybell, requests } = await scripted(t, [json(307, {}, { location: "/elsewhere" }), OK]);
  await assert.rejects(daybell.getUser("rosa"), { status: 307, message: /redirect/ });
  assert.equal(requests.length, 1);
});

test("a response that isn't Daybell's gives an error without a problem", async (t) => {
  const page = (status) => (response) => response.writeHead(status).end("<html>");
  const cases = [
    [json(403, { message: "Forbidden" }), 403, /Forbidden\. Check the credentials/],
    [json(403, { message: "No match\n\nx-amz-security-token:secret" }), 403, /No match\. Check[^\n]*$/],
    [json(404, { message: "Not Found" }), 404, /Not Found\. Check baseUrl/],
    [json(400, null), 400, /isn't Daybell's/],
    [page(502), 502, /^GET \/v1\/users\/{userId} got 502/],
    [page(200), 200, /isn't Daybell's\. Check baseUrl/],
  ];
  const { daybell } = await scripted(
    t,
    cases.map(([reply]) => reply),
    { retries: 0 },
  );
  for (const [, status, message] of cases) {
    await assert.rejects(daybell.getUser("rosa"), { status, message, problem: undefined, code: undefined, errors: [] });
  }
});

test("passing failures are retried with a random, growing wait", async (t) => {
  const waits = skipWaits(t);
  t.mock.method(Math, "random", () => 0.5);
  const half = (response) => response.writeHead(200, { "content-length": 9 }).write("{", () => response.destroy());
  const failures = [cut, half, json(429), json(500), json(502), json(503), json(504)];
  const { daybell } = await scripted(t, [...failures, OK], { retries: 7 });
  await daybell.patchUser("rosa", {});
  assert.deepEqual(waits, [250, 500, 1000, 2000, 4000, 4000, 4000]);
});

test("after three retries the last error is thrown, and it remembers that a write may be stored", async (t) => {
  skipWaits(t);
  const { daybell, requests } = await scripted(t, [json(504), json(429)]);
  await assert.rejects(daybell.eraseUser("rosa"), { status: 429, outcomeUnknown: true });
  assert.equal(requests.length, 4);
});

test("a refusal, a damaged record and a long limit aren't retried", async (t) => {
  const limit = problem(429, "too_many_notifications", { "retry-after": "3600" });
  const { daybell } = await scripted(t, [problem(422, "wrong"), problem(500, "corrupt"), limit, OK]);
  for (const expected of [{ code: "wrong" }, { code: "corrupt" }, { retryAfterSeconds: 3600 }]) {
    await assert.rejects(daybell.putNotification("rosa", "n", {}), { ...expected, outcomeUnknown: false });
  }
});

test("Retry-After is honoured as seconds, and as a date on the server's clock", async (t) => {
  const waits = skipWaits(t);
  t.mock.method(Math, "random", () => 0);
  const date = "Fri, 15 Jan 1999 07:00:00 GMT";
  const values = ["7", "Fri, 15 Jan 1999 07:00:12 GMT", "Fri, 15 Jan 1999 06:00:00 GMT", "soon", "-1"];
  const replies = values.map((value) => json(503, {}, { date, "retry-after": value }));
  await (await scripted(t, [...replies, OK], { retries: 5 })).daybell.getUser("rosa");
  assert.deepEqual(waits, [7000, 12_000, 0, 0, 0]);
});

test("a test push is repeated only if it certainly wasn't sent", async (t) => {
  const waits = skipWaits(t);
  for (const doubtful of [cut, json(504), problem(503, "unavailable")]) {
    const { daybell, requests } = await scripted(t, [json(429), doubtful, OK]);
    await assert.rejects(daybell.sendTest("rosa"), { outcomeUnknown: true });
    assert.equal(requests.length, 2);
  }
  const { daybell, close } = await scripted(t, []);
  close();
  waits.length = 0;
  await assert.rejects(daybell.sendTest("rosa"), {
    name: "ConnectionError",
    message: /ECONNREFUSED/,
    outcomeUnknown: false,
  });
  assert.equal(waits.length, 3);
});

test("a conditional write doesn't report a conflict with what may be its own first try", async (t) => {
  skipWaits(t);
  const edit = async (...replies) =>
    (await scripted(t, replies)).daybell.patchReminder("rosa", "pill", {}, { etag: "1" });
  await assert.rejects(edit(json(504), problem(412, "stale")), { status: 504, outcomeUnknown: true });
  await assert.rejects(edit(json(429), problem(412, "stale")), { status: 412, outcomeUnknown: false });
  assert.deepEqual(await edit(json(504), json(200, { etag: "2" })), { etag: "2" });
});

test("a try that runs out of time ends, also in the middle of its body", async (t) => {
  for (const reply of [hang, (response) => response.write("{")]) {
    const { daybell } = await scripted(t, [reply], { timeoutMs: 30, retries: 0 });
    await assert.rejects(daybell.eraseUser("rosa"), { message: /timed out after 30 ms/, outcomeUnknown: true });
  }
});

test("a signal ends a call before it starts, during a request and during a wait", async (t) => {
  const reason = new ApiError("even a reason that looks worth a retry", { status: 503 });
  const early = await scripted(t, [OK]);
  await assert.rejects(
    early.daybell.getUser("rosa", { signal: AbortSignal.abort(reason) }),
    (error) => error === reason,
  );
  assert.equal(early.requests.length, 0);

  const during = new AbortController();
  const { daybell } = await scripted(t, [() => during.abort(reason), json(503, {}, { "retry-after": "30" })]);
  await assert.rejects(daybell.getUser("rosa", { signal: during.signal }), (error) => error === reason);

  const waiting = new AbortController();
  t.mock.method(Math, "random", () => (setImmediate(() => waiting.abort("enough")), 0));
  await assert.rejects(daybell.getUser("rosa", { signal: waiting.signal }), (error) => error === "enough");
  assert.deepEqual(getEventListeners(waiting.signal, "abort"), []);
});

test("a loop goes on past an empty page, and asks for no page that it doesn't need", async (t) => {
  const pages = [
    { items: [], cursor: "a+b" },
    { items: [1, 2], cursor: "c" },
    { items: [3], cursor: null },
  ];
  const { daybell, requests } = await scripted(
    t,
    [...pages, ...pages].map((page) => json(200, page)),
  );
  const messages = daybell.listMessages("rosa", { label: "pill", status: undefined });
  assert.deepEqual(await messages.toArray(), [1, 2, 3]);
  for await (const _ of messages) break;
  const queries = ["label=pill", "label=pill&cursor=a%2Bb", "label=pill&cursor=c"];
  assert.deepEqual(
    requests.map(({ url }) => url.split("?")[1]),
    [...queries, ...queries.slice(0, 2)],
  );
});

test("all pages of a forecast count from the first one's start", async (t) => {
  const { daybell, requests } = await scripted(t, [json(200, { start: "then", cursor: "c" }), OK]);
  await daybell.admin.forecast().toArray();
  assert.equal(requests[1].url, "/v1/admin/forecast?cursor=c&start=then");
});
