// Each of these must compile.
import type { Daybell, Dose, Pause, Push, Schedule, UserPause } from "daybell-client";

export async function regimens(daybell: Daybell, push: Push) {
  const { api } = daybell;
  const dose: Dose = [{ text: "3 mg", weekdays: ["fri"] }, { text: "5 mg" }];
  const pause: Pause[] = [{ from: "2027-02-01", until: "2027-02-03" }, { from: "2027-03-01" }];
  const schedule: Schedule = { times: ["00:30"], dayStartsAt: "04:00", startAt: "2027-01-15T14:00", count: 21 };
  const inHospital: UserPause = { includeUrgent: true };

  const reminder = await api.putReminder("warfarin", { category: "safety", group: "night", dose, pause, schedule });
  await api.putReminder(reminder.label, reminder);
  await api.patchReminder("warfarin", { pause, schedule: { dateTimes: { "2027-02-08": [], "2027-02-09": null } } });
  await api.patchReminder("warfarin", { dose: null, group: null, pause: { until: null } });
  await api.patchUser({ pause: [inHospital] });
  const pauses: Pause[] = [reminder.pause ?? []].flat();

  await daybell.markDone({ ...push, except: push.labels?.slice(1) });
  await daybell.undoDone((await daybell.logIntake(reminder)).mark);
  return pauses;
}
