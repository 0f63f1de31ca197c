import type { ReminderInput } from "daybell-client";
import { ActivityIndicator, ScrollView, View } from "react-native";

import { daybell } from "./daybell";
import { Doses } from "./Doses";
import { Notice } from "./Notice";
import { allPages, localDate } from "./reading";
import { styles } from "./styles";
import { useServer } from "./useServer";

const PILL: ReminderInput = {
  category: "safety",
  title: "Take your pill",
  schedule: { times: ["08:00", "14:00", "22:00"] },
  followUp: { everyMinutes: 10, times: 3 },
};

async function load() {
  // This first sends the answers that are waiting, such as a Done pressed on a notification.
  await daybell.sync();
  const reminders = await daybell.api.listReminders();
  const today = localDate();
  const occurrences = await allPages((cursor) => daybell.api.listOccurrences({ from: today, to: today, cursor }));
  return { occurrences, hasReminders: reminders.length > 0 };
}

export function TodayScreen() {
  const { data, error, busy, apply } = useServer(load);
  const failure = error && <Notice text={error} button="Try again" onPress={() => apply()} />;
  if (!data) return <View style={styles.screen}>{failure || <ActivityIndicator />}</View>;

  const addPill = () => apply(() => daybell.api.createReminder("pill", PILL));
  return (
    <ScrollView contentContainerStyle={styles.screen}>
      <View pointerEvents={busy ? "none" : "auto"}>
        {failure}
        {!data.hasReminders && <Notice text="You have no reminders." button="Add a pill" onPress={addPill} />}
        <Doses occurrences={data.occurrences} answers={daybell} apply={apply} />
      </View>
    </ScrollView>
  );
}
