import { useEffect, useState } from "react";
import { Button, View } from "react-native";

import { daybell } from "./daybell";
import { SettingsScreen } from "./SettingsScreen";
import { styles } from "./styles";
import { TodayScreen } from "./TodayScreen";

export default function App() {
  const [showsToday, setShowsToday] = useState(true);
  useEffect(() => void daybell.start().catch(console.warn), []);
  return (
    <View style={styles.app}>
      <View style={styles.tabs}>
        <Button title="Today" disabled={showsToday} onPress={() => setShowsToday(true)} />
        <Button title="Settings" disabled={!showsToday} onPress={() => setShowsToday(false)} />
      </View>
      {showsToday ? <TodayScreen /> : <SettingsScreen />}
    </View>
  );
}
