import { StyleSheet } from "react-native";

export const styles = StyleSheet.create({
  app: { flex: 1, paddingVertical: 56 },
  tabs: { flexDirection: "row", justifyContent: "space-evenly" },
  screen: { padding: 16 },
  heading: { fontSize: 20, fontWeight: "600", marginTop: 24 },
  row: { flexDirection: "row", alignItems: "center", gap: 12, minHeight: 52 },
  text: { flex: 1, fontSize: 16 },
});
