// Each marked line must fail to compile, and the others must not.
import { Daybell, type DaybellEvent, type Occurrence } from "daybell-sdk";
import type { TestDaybell } from "daybell-sdk/testing";

export async function misuse(daybell: Daybell, dev: TestDaybell, event: DaybellEvent, occurrence: Occurrence) {
  await daybell.markDone("rosa", occurrence);
  await daybell.patchReminder("rosa", "pill", { schedule: { times: null, at: "2027-01-15T08:00" } });
  // @ts-expect-error
  await daybell.patchReminder("rosa", "pill", { schedule: { time: "08:00" } });
  // @ts-expect-error
  await daybell.putReminder("rosa", "pill", { title: "It has no schedule" });
  // @ts-expect-error
  await daybell.patchUser("rosa", { timeZone: "UTC" });
  // @ts-expect-error
  daybell.listOccurrences("rosa", { from: "2027-01-15" });
  // @ts-expect-error
  for await (const message of daybell.listMessages("rosa")) message.title;
  // @ts-expect-error
  event.label;
  // @ts-expect-error
  if (event.type === "occurrence.done") event.slot.length;
  // @ts-expect-error
  if (event.type === "occurrence.missed") return;
  (await dev.events({ type: "occurrence.unanswered" }))[0].caregivers.toFixed();
  // @ts-expect-error
  await dev.advance(70);
  // @ts-expect-error
  new Daybell({});
}
