// Runs the app against a real Daybell. The clock starts at 07:00 in Madrid, and moves only when a test moves it.
import type { INestApplication } from "@nestjs/common";
import { Test } from "@nestjs/testing";
import type { Envelope } from "daybell-sdk";
import { startDaybell, type TestDaybell } from "daybell-sdk/testing";
import request from "supertest";
import { AppModule } from "../src/app.module";

const EVENTS_KEY = "a-key-that-is-only-for-these-tests";
const PHONE = { timezone: "Europe/Madrid", deviceId: "phone", pushToken: "ExponentPushToken[rosa]" };

let daybell: TestDaybell;
let app: INestApplication;
let delivered: Envelope[];

const post = (path: string, body: object) => request(app.getHttpServer()).post(path).send(body);
const deliver = (envelope: object, key = EVENTS_KEY) => post("/daybell-events", envelope).set("x-api-key", key);
const lastUnanswered = () => delivered.filter((each) => each["detail-type"] === "occurrence.unanswered").at(-1)!;

async function signUp() {
  const { id, session } = (await post("/accounts", PHONE).expect(201)).body;
  const me = request.agent(app.getHttpServer()).auth(session, { type: "bearer" });
  return { id, me, pushTimes: async () => (await daybell.pushes({ userId: id })).map((push) => push.at) };
}

beforeAll(async () => {
  daybell = await startDaybell({
    clock: "2027-01-15T07:00+01:00",
    // This stands in for EventBridge.
    onEvent: (envelope) => {
      delivered.push(envelope);
      return deliver(envelope).expect(204);
    },
  });
  Object.assign(process.env, { DAYBELL_URL: daybell.url, DAYBELL_EVENTS_KEY: EVENTS_KEY });
}, 300_000); // The first start may download MongoDB.

beforeEach(async () => {
  await daybell.reset();
  delivered = [];
  app = (await Test.createTestingModule({ imports: [AppModule] }).compile()).createNestApplication();
  await app.listen(0, "127.0.0.1");
});

afterEach(async () => {
  await daybell.settle();
  await app.close();
});

afterAll(() => daybell.stop());

describe("lunch", () => {
  it("rings at 12:30 in the user's zone, and is settled by logging it", async () => {
    const { id, me } = await signUp();

    await daybell.advanceTo("2027-01-15T13:00+01:00");
    await me.put("/me/lunches/2027-01-15").expect(204);
    await daybell.advanceTo("2027-01-16T07:00+01:00");

    expect(await daybell.pushes({ userId: id })).toMatchObject([
      { at: "2027-01-15T11:30:00Z", content: { title: "Time to log your lunch" } },
    ]);
    await me.get("/me/check-ins").expect([]);
  });

  it("doesn't ring if it is logged early, and rings again the next day", async () => {
    const { me, pushTimes } = await signUp();

    await me.put("/me/lunches/2027-01-15").expect(204);
    await daybell.advanceTo("2027-01-16T13:00+01:00");

    expect(await pushTimes()).toEqual(["2027-01-16T11:30:00Z"]);
  });

  it("gets one check-in if it isn't logged in two hours, however often the event comes", async () => {
    const { me } = await signUp();

    await daybell.advanceTo("2027-01-15T14:29+01:00");
    await me.get("/me/check-ins").expect([]);
    await daybell.advance({ minutes: 2 });
    await deliver(lastUnanswered()).expect(204);

    await me.get("/me/check-ins").expect([{ date: "2027-01-15" }]);
  });
});

describe("an account", () => {
  it("leaves no user in Daybell if its sign-up is refused", async () => {
    const { body } = await post("/accounts", { ...PHONE, pushToken: "none" }).expect(400);

    expect(body.message).toEqual([expect.stringContaining("not an Expo push token")]);
    expect(await daybell.client.admin.listUsers().toArray()).toEqual([]);
  });

  it("is erased in Daybell when it is deleted, and a late event is dropped", async () => {
    const { id, me } = await signUp();
    await daybell.advanceTo("2027-01-15T15:00+01:00");

    await me.delete("/me").expect(204);
    await deliver(lastUnanswered()).expect(204);
    await daybell.advance({ days: 1 });

    await expect(daybell.client.getUser(id)).rejects.toMatchObject({ status: 404 });
    expect(await daybell.pushes()).toHaveLength(1);
    await me.get("/me/check-ins").expect(401);
  });
});

describe("the route for events", () => {
  it("takes no event without the key", async () => {
    const { id: userId, me } = await signUp();
    const occurrence = { userId, label: "lunch", localDate: "2027-01-15", slot: "12:30", caregivers: 0 };
    const detail = { id: "made-up", type: "occurrence.unanswered", at: "2027-01-15T06:00:00Z", ...occurrence };

    await post("/daybell-events", { source: "daybell", detail }).expect(401);
    await deliver({ source: "daybell", detail }, "another key").expect(401);

    await me.get("/me/check-ins").expect([]);
  });

  it("refuses a body that is no event", () => deliver({ hello: "world" }).expect(400));

  it("stops the app from starting with an empty key", async () => {
    const env = jest.replaceProperty(process, "env", { ...process.env, DAYBELL_EVENTS_KEY: "" });

    await expect(Test.createTestingModule({ imports: [AppModule] }).compile()).rejects.toThrow("DAYBELL_EVENTS_KEY");
    env.restore();
  });
});
