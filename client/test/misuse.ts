// Each of these must fail to compile. If a package's types were missing and fell back to `any`, one wouldn't.
import type { Daybell, Push } from "daybell-client";
import { getCalendars } from "expo-localization";
import * as Notifications from "expo-notifications";

export async function misuse(daybell: Daybell, push: Push) {
  const { api } = daybell;
  // @ts-expect-error
  await api.patchUser({ dailyCap: "3" });
  // @ts-expect-error
  await api.putReminder("lunch", { title: "Lunch" });
  // @ts-expect-error
  await api.putReminder("lunch", { title: "Lunch", schedule: { time: "12:30" } });
  // @ts-expect-error
  await api.patchReminder("lunch", { schedule: { cycle: { daysOn: "21" } } });
  // @ts-expect-error
  await api.patchReminder("pill", { followUp: { times: "3" } });
  // @ts-expect-error
  await api.listOccurrences({ from: "2027-01-15" });
  // @ts-expect-error
  await api.listMessages({ status: "sent" });
  // @ts-expect-error
  (await api.getReminder("lunch")).nextAt;
  // @ts-expect-error
  await api.patchReminder("pill", { dose: [{ weekdays: ["fri"] }] });
  // @ts-expect-error
  await api.patchReminder("pill", { pause: [{ includeUrgent: true }] });
  // @ts-expect-error
  await api.patchReminder("pill", { schedule: { dateTimes: { "2027-02-08": "05:41" } } });
  // @ts-expect-error
  daybell.forPatient(push.patientId);
  // @ts-expect-error
  await daybell.forPatient("rosa").api.getAdherence({ from: "2027-01-15" });
  // @ts-expect-error
  (await api.getAdherence({ from: "2027-01-01", to: "2027-01-15" })).rate.toFixed();
  // @ts-expect-error
  (await api.listPatients()).items[0]?.can.includes("edit");

  // @ts-expect-error
  await Notifications.setNotificationChannelAsync("meal", { name: "Meals", importance: "high" });
  // @ts-expect-error
  (await Notifications.getPermissionsAsync()).allowed;
  // @ts-expect-error
  getCalendars()[0].zone;
}
