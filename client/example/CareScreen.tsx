import type { Adherence, Occurrence, Patient } from "daybell-client";
import { useCallback } from "react";
import { ActivityIndicator, Button, ScrollView, Text, View } from "react-native";

import { setAppState } from "./appState";
import { daybell } from "./daybell";
import { Doses } from "./Doses";
import { Notice } from "./Notice";
import { isAnswered, isToday } from "./occurrences";
import { allPages, localDate } from "./reading";
import { styles } from "./styles";
import { useServer } from "./useServer";

const HOUR_MS = 60 * 60_000;

async function load(patientId?: string) {
  await daybell.sync();
  const patients = await allPages((cursor) => daybell.api.listPatients({ cursor }));
  const patient = patientId ? patients.find(({ userId }) => userId === patientId) : patients[0];
  return { patients, patient, record: patient?.can.includes("view") ? await readRecord(patient) : undefined };
}

/** The patient may live on another date than this phone, so it reads the dates around today's too. */
async function readRecord({ userId }: Patient) {
  const { api } = daybell.forPatient(userId);
  const [around, adherence] = await Promise.all([
    allPages((cursor) => api.listOccurrences({ from: localDate(-2), to: localDate(1), cursor })),
    api.getAdherence({ from: localDate(-13), to: localDate() }),
  ]);
  return { doses: around.filter((each) => isToday(each) || isOverdue(each)), adherence };
}

/** An alert about last night's dose may be opened after midnight. */
function isOverdue(occurrence: Occurrence): boolean {
  const { escalatedAt } = occurrence;
  return !isAnswered(occurrence) && !!escalatedAt && Date.now() - Date.parse(escalatedAt) < 12 * HOUR_MS;
}

function inWords({ done, due, rate }: Adherence): string {
  return rate === null ? "Nothing was due." : `${done} of ${due} done (${Math.floor((100 * done) / due)}%)`;
}

export function CareScreen({ patientId }: { patientId?: string }) {
  const { data, error, busy, apply } = useServer(useCallback(() => load(patientId), [patientId]));
  const failure = error && <Notice text={error} button="Try again" onPress={() => apply()} />;
  if (!data) return <View style={styles.screen}>{failure || <ActivityIndicator />}</View>;

  const { patients, patient, record } = data;
  const answers = patient?.can.includes("answer") ? daybell.forPatient(patient.userId) : undefined;
  return (
    <ScrollView contentContainerStyle={styles.screen}>
      <View pointerEvents={busy ? "none" : "auto"}>
        {failure}
        <View style={styles.tabs}>
          {patients.map(({ userId, name }) => (
            <Button
              key={userId}
              title={name}
              disabled={userId === patient?.userId}
              onPress={() => setAppState({ patientId: userId })}
            />
          ))}
        </View>
        {patient && record ? (
          <>
            <Text style={styles.heading}>{`${patient.name} today`}</Text>
            <Doses occurrences={record.doses} answers={answers} apply={apply} />
            <Text style={styles.heading}>The last two weeks</Text>
            <Text style={styles.text}>{inWords(record.adherence)}</Text>
          </>
        ) : (
          <Text style={styles.text}>
            {patients.length === 0 ? "Nobody shares their doses with you." : "These doses aren't shared with you."}
          </Text>
        )}
      </View>
    </ScrollView>
  );
}
