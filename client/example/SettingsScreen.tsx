import type { Reminder, UserPatch } from "daybell-client";
import { ActivityIndicator, Button, Linking, ScrollView, StyleSheet, Switch, Text, View } from "react-native";

import { daybell } from "./daybell";
import { useSettings } from "./useSettings";

const NIGHT = { from: "22:00", to: "07:00" };

export function SettingsScreen() {
  const { settings, error, busy, apply } = useSettings();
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

function Notice({ text, button, onPress }: { text: string; button: string; onPress: () => void }) {
  return (
    <View style={styles.row} accessibilityRole="alert">
      <Text style={styles.text}>{text}</Text>
      <Button title={button} onPress={onPress} />
    </View>
  );
}

const styles = StyleSheet.create({
  screen: { paddingHorizontal: 16, paddingVertical: 56 },
  heading: { fontSize: 20, fontWeight: "600", marginTop: 24 },
  row: { flexDirection: "row", alignItems: "center", gap: 12, minHeight: 52 },
  text: { flex: 1, fontSize: 16 },
});
