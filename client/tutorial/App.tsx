import { Daybell, type Occurrence } from "daybell-client";
import { useEffect, useState } from "react";
import { Button, Text, View } from "react-native";

const baseUrl = "http://127.0.0.1:8787";

// `daybell dev` takes "dev:<userId>" as a token. A real app returns its signed-in user and their JWT.
const daybell = new Daybell({ baseUrl, getSession: () => ({ userId: "rosa", accessToken: "dev:rosa" }) });

// Daybell's clock is stopped, so this asks it for the date. A real app takes the phone's.
async function today(): Promise<string> {
  const clock = (await (await fetch(`${baseUrl}/dev/clock`)).json()) as { now: string };
  return clock.now.slice(0, 10);
}

export default function App() {
  const [doses, setDoses] = useState<Occurrence[]>([]);
  const [error, setError] = useState("");

  // Makes a change, if one is given, and then reads today's doses.
  async function update(change?: () => Promise<unknown>) {
    try {
      await change?.();
      const date = await today();
      setDoses((await daybell.api.listOccurrences({ from: date, to: date })).items);
      setError("");
    } catch (failure) {
      setError(String(failure));
    }
  }
  useEffect(() => void update(), []);

  return (
    <View style={{ padding: 24, paddingTop: 80, gap: 12 }}>
      <Button title="Refresh" onPress={() => update()} />
      {doses.map((dose) => (
        <View key={`${dose.label} ${dose.slot}`}>
          <Text>{`${dose.title} at ${dose.slot}: ${dose.state}`}</Text>
          <Button title="I took it" onPress={() => update(() => daybell.markDone(dose))} />
        </View>
      ))}
      <Text>{error}</Text>
    </View>
  );
}
