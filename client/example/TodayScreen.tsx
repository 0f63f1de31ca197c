import type { Occurrence, ReminderInput } from "daybell-client";
import { ActivityIndicator, Button, ScrollView, Text, View } from "react-native";

import { daybell } from "./daybell";
import { GroupCard } from "./GroupCard";
import { Notice } from "./Notice";
import { byGroup, groupOf, isAnswered, nameOf, timeOf } from "./occurrences";
import { styles } from "./styles";
import { type Apply, useServer } from "./useServer";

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
  const today = localDate(new Date());
  const occurrences: Occurrence[] = [];
  let cursor: string | null | undefined;
  do {
    const page = await daybell.api.listOccurrences({ from: today, to: today, cursor });
    occurrences.push(...page.items);
    cursor = page.cursor;
  } while (cursor);
  return { occurrences, hasReminders: reminders.length > 0 };
}

function localDate(now: Date): string {
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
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
        {[...byGroup(data.occurrences)].map(([key, occurrences]) => {
          const group = groupOf(occurrences[0]);
          if (group) return <GroupCard key={key} group={group} occurrences={occurrences} apply={apply} />;
          return <Row key={key} occurrence={occurrences[0]} apply={apply} />;
        })}
      </View>
    </ScrollView>
  );
}

function Row({ occurrence, apply }: { occurrence: Occurrence; apply: Apply }) {
  return (
    <View style={styles.row}>
      <Text style={styles.text}>{`${nameOf(occurrence)}\n${timeOf(occurrence)}, ${occurrence.state}`}</Text>
      {isAnswered(occurrence) ? (
        <Button title="Undo" onPress={() => apply(() => daybell.undoDone(occurrence))} />
      ) : (
        <>
          <Button title="Done" onPress={() => apply(() => daybell.markDone(occurrence))} />
          <Button title="Skip" onPress={() => apply(() => daybell.markSkipped(occurrence))} />
        </>
      )}
    </View>
  );
}
