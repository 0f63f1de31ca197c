import { useEffect } from "react";
import { Button, View } from "react-native";

import { setAppState, TABS, useAppState } from "./appState";
import { CareScreen } from "./CareScreen";
import { daybell } from "./daybell";
import { Notice } from "./Notice";
import { SettingsScreen } from "./SettingsScreen";
import { styles } from "./styles";
import { TodayScreen } from "./TodayScreen";

export default function App() {
  const { tab, patientId, dropped } = useAppState();
  useEffect(() => void daybell.start().catch(console.warn), []);
  return (
    <View style={styles.app}>
      <View style={styles.tabs}>
        {TABS.map((each) => (
          <Button key={each} title={each} disabled={each === tab} onPress={() => setAppState({ tab: each })} />
        ))}
      </View>
      {dropped && (
        <View style={styles.screen}>
          <Notice
            text={`Your answer for ${dropped.label} on ${dropped.localDate} wasn't recorded.`}
            button="OK"
            onPress={() => setAppState({ dropped: undefined })}
          />
        </View>
      )}
      {tab === "Today" && <TodayScreen />}
      {/* The key starts the screen afresh, so that it never shows one patient's doses for another. */}
      {tab === "Care" && <CareScreen key={patientId} patientId={patientId} />}
      {tab === "Settings" && <SettingsScreen />}
    </View>
  );
}
