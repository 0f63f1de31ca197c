import type { Occurrence } from "daybell-client";
import { Button, Pressable, Text, View } from "react-native";

import { type Answers, isAnswered, nameOf, timeOf } from "./occurrences";
import { styles } from "./styles";
import type { Apply } from "./useServer";

interface Props {
  group: string;
  /** Those of one date and slot. */
  occurrences: [Occurrence, ...Occurrence[]];
  answers: Answers;
  apply: Apply;
}

export function GroupCard({ group, occurrences, answers, apply }: Props) {
  const [first] = occurrences;
  const all = { label: group, localDate: first.localDate, slot: first.slot };
  // An answer by the group's name doesn't cover a drug that is paused, or that rang by itself. Each has its own tick.
  const isOpen = occurrences.some(({ state }) => state === "upcoming" || state === "unanswered");
  return (
    <View style={styles.card}>
      <Text style={styles.cardTitle}>{`${group}, ${timeOf(first)}`}</Text>
      {occurrences.map((occurrence) => (
        <Drug key={occurrence.label} occurrence={occurrence} answers={answers} apply={apply} />
      ))}
      {isOpen && <Button title="All done" onPress={() => apply(() => answers.markDone(all))} />}
    </View>
  );
}

function Drug({ occurrence, answers, apply }: { occurrence: Occurrence; answers: Answers; apply: Apply }) {
  const checked = occurrence.state === "done";
  const take = () => apply(() => answers.markDone(occurrence));
  const undo = () => apply(() => answers.undoDone(occurrence));
  return (
    <View style={styles.row}>
      <Pressable
        accessibilityRole="checkbox"
        accessibilityLabel={nameOf(occurrence)}
        accessibilityState={{ checked }}
        onPress={checked ? undo : take}
        style={styles.tick}
      >
        <Text style={styles.text}>{`${checked ? "☑" : "☐"} ${nameOf(occurrence)}, ${occurrence.state}`}</Text>
      </Pressable>
      {!isAnswered(occurrence) && <Button title="Skip" onPress={() => apply(() => answers.markSkipped(occurrence))} />}
      {occurrence.state === "skipped" && <Button title="Undo" onPress={undo} />}
    </View>
  );
}
