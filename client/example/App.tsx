import { useEffect } from "react";

import { daybell } from "./daybell";
import { SettingsScreen } from "./SettingsScreen";

export default function App() {
  useEffect(() => void daybell.start().catch(console.warn), []);
  return <SettingsScreen />;
}
