import { StyleSheet } from "react-native";

export const styles = StyleSheet.create({
  app: { flex: 1, paddingVertical: 56 },
  tabs: { flexDirection: "row", justifyContent: "space-evenly" },
  screen: { padding: 16 },
  heading: { fontSize: 20, fontWeight: "600", marginTop: 24 },
  row: { flexDirection: "row", alignItems: "center", gap: 12, minHeight: 52 },
  card: { borderWidth: 1, borderColor: "#8888", borderRadius: 12, padding: 12, marginVertical: 8 },
  cardTitle: { fontSize: 18, fontWeight: "600" },
  tick: { flex: 1, flexDirection: "row", alignItems: "center", alignSelf: "stretch" },
  text: { flex: 1, fontSize: 16 },
});
