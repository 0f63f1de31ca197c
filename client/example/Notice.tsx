import { Button, Text, View } from "react-native";

import { styles } from "./styles";

export function Notice({ text, button, onPress }: { text: string; button: string; onPress: () => void }) {
  return (
    <View style={styles.row} accessibilityRole="alert">
      <Text style={styles.text}>{text}</Text>
      <Button title={button} onPress={onPress} />
    </View>
  );
}
