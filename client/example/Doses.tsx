import type { Occurrence } from "daybell-client";
import { Button, Text, View } from "react-native";

import { GroupCard } from "./GroupCard";
import { type Answers, byGroup, groupOf, isAnswered, nameOf, timeOf } from "./occurrences";
import { styles } from "./styles";
import type { Apply } from "./useServer";

interface Props {
  /** Without them, the doses have no buttons. */
  answers?: Answers;
  apply: Apply;
}

export function Doses({ occurrences, answers, apply }: Props & { occurrences: Occurrence[] }) {
  return [...byGroup(occurrences)].flatMap(([key, together]) => {
    const group = groupOf(together[0]);
    if (group && answers) {
      return <GroupCard key={key} group={group} occurrences={together} answers={answers} apply={apply} />;
    }
    return together.map((each) => <Row key={key + each.label} occurrence={each} answers={answers} apply={apply} />);
  });
}

function Row({ occurrence, answers, apply }: Props & { occurrence: Occurrence }) {
  return (
    <View style={styles.row}>
      <Text style={styles.text}>{`${nameOf(occurrence)}\n${timeOf(occurrence)}, ${occurrence.state}`}</Text>
      {answers &&
        (isAnswered(occurrence) ? (
          <Button title="Undo" onPress={() => apply(() => answers.undoDone(occurrence))} />
        ) : (
          <>
            <Button title="Done" onPress={() => apply(() => answers.markDone(occurrence))} />
            <Button title="Skip" onPress={() => apply(() => answers.markSkipped(occurrence))} />
          </>
        ))}
    </View>
  );
}
