import type { Reminder, UserPatch } from "daybell-client";
import { ActivityIndicator, Button, Linking, ScrollView, Switch, Text, View } from "react-native";

import { daybell } from "./daybell";
import { Notice } from "./Notice";
import { styles } from "./styles";
import { useServer } from "./useServer";

const NIGHT = { from: "22:00", to: "07:00" };

async function load() {
  // A new user exists once this has registered the device.
  const status = await daybell.sync();
  const { api } = daybell;
  const [user, categories, reminders] = await Promise.all([api.getUser(), api.listCategories(), api.listReminders()]);
  return { status, user, categories, reminders };
}

export function SettingsScreen() {
  const { data: settings, error, busy, apply } = useServer(load);
  const failure = error && <Notice text={error} button="Try again" onPress={() => apply()} />;
  if (!settings) return <View style={styles.screen}>{failure || <ActivityIndicator />}</View>;

  const { status, user, categories, reminders } = settings;
  const quiet = user.quietHours ?? NIGHT;
  const allow = status.permission.canAskAgain ? () => daybell.askPermission() : () => Linking.openSettings();
  const preference = (title: string, on: boolean, patchFor: (on: boolean) => UserPatch) => (
    <Row key={title} title={title} on={on} onChange={(on) => apply(() => daybell.api.patchUser(patchFor(on)))} />
  );

  return (
    <ScrollView contentContainerStyle={styles.screen}>
      <View pointerEvents={busy ? "none" : "auto"}>
        {failure}
        {!status.permission.granted && (
          <Notice text="Notifications are off on this phone." button="Allow" onPress={() => apply(allow)} />
        )}
        {status.alarms.reason === "no_exact_alarms" && (
          <Notice
            text="Medication can't ring without a network until you allow alarms."
            button="Allow alarms"
            onPress={() => apply(() => daybell.askExactAlarms())}
          />
        )}
        {status.alarms.reason === "wrong_clock" && (
          <Notice
            text="Medication can't ring without a network, as this phone's clock is wrong."
            button="Check again"
            onPress={() => apply()}
          />
        )}
        {status.alarms.until && (
          <Text>{`Medication rings without a network until ${new Date(status.alarms.until).toLocaleString()}.`}</Text>
        )}
        {preference("Send reminders", user.enabled, (enabled) => ({ enabled }))}
        {preference("Hide their text", user.discreet, (discreet) => ({ discreet }))}
        {preference(`Quiet from ${quiet.from} to ${quiet.to}`, user.quietHours !== null, (on) => ({
          quietHours: on ? NIGHT : null,
        }))}

        <Text style={styles.heading}>Categories</Text>
        {categories.map(({ id, name, enabled }) => preference(name, enabled, (on) => ({ categories: { [id]: on } })))}

        <Text style={styles.heading}>Reminders</Text>
        {reminders.map((reminder) => (
          <Row
            key={reminder.label}
            title={describe(reminder)}
            on={reminder.enabled}
            onChange={(enabled) => apply(() => daybell.api.putReminder(reminder.label, { ...reminder, enabled }))}
          />
        ))}
        <Button title="Send a test" onPress={() => apply(daybell.api.sendTest)} />
      </View>
    </ScrollView>
  );
}

function describe({ title, label, next: [next] }: Reminder): string {
  return `${title ?? label}\n${next ? new Date(next).toLocaleString() : "Not scheduled"}`;
}

function Row({ title, on, onChange }: { title: string; on: boolean; onChange: (on: boolean) => void }) {
  return (
    <View style={styles.row}>
      <Text style={styles.text}>{title}</Text>
      <Switch accessibilityLabel={title} value={on} onValueChange={onChange} />
    </View>
  );
}
