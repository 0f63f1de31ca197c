import { Platform } from "react-native";

import type { Entry } from "../actions.js";
import type { Options } from "../options.js";
import { Queue } from "../queue.js";
import type { Store } from "../store.js";
import type { Report } from "../types.js";
import { type Alarm, isDue, openLabels } from "./alarm.js";
import { withAnswers } from "./answers.js";
import { readObstacle } from "./obstacles.js";
import { cancel, findPending, isUpToDate, type Pending, readPending, schedule } from "./scheduler.js";

/** Android goes on listing an alarm that it has lost. One this late is cancelled, as the server has followed it up. */
const LOST_AFTER_MS = 10 * 60_000;
/** How long a notification may still be snoozed. */
const REMEMBERED_FOR_MS = 24 * 60 * 60_000;

/** Takes the alarms and their user's unsent actions, and returns the alarms that the phone should hold. */
export type Change = (alarms: Alarm[], entries: Entry[]) => Alarm[];

/** Keeps the system's pending notifications in step with the stored alarms. None of it needs a network. */
export class HeldAlarms {
  /** False if the app's own notifications leave room for no alarm. */
  hasRoom = true;
  private readonly queue = new Queue();
  /** A force-stop or a revoked permission deletes Android's alarms, and ends the app too. They stay listed. */
  private mayBeLost = Platform.OS === "android";

  constructor(
    private readonly options: Options,
    private readonly store: Store,
    private readonly report: Report,
  ) {}

  async read(): Promise<Alarm[]> {
    return (await this.store.read()).alarms?.held ?? [];
  }

  /** Applies `change` and the unsent answers. With `setAgain`, it also sets the alarms that seem to be in place. */
  update(change: Change = (alarms) => alarms, { setAgain = false } = {}): Promise<void> {
    return this.queue.run(async () => {
      const { userId, alarms: stored } = await this.store.read();
      if (userId === null || (await readObstacle(this.options, userId))) return this.clear();
      const { pending, room } = await readPending();
      this.hasRoom = room > 0;
      const known = (stored?.userId === userId ? stored.held : []).map((alarm) => asPending(alarm, pending));
      const entries = (await this.store.read()).outbox.filter((entry) => entry.userId === userId);
      const alarms = withAnswers(change(withAnswers(known, entries), entries), entries);
      await this.hold(fitting(alarms, pending, room), pending, userId, setAgain || this.mayBeLost);
      this.mayBeLost = false;
    });
  }

  cancelAll(): Promise<void> {
    return this.queue.run(() => this.clear());
  }

  private async clear(): Promise<void> {
    const { alarms } = await this.store.read();
    if (!alarms && !this.options.alarms) return;
    // They are forgotten first, or a kill halfway would have them set again as lost.
    if (alarms) await this.save([], alarms.userId);
    for (const each of (await readPending()).pending) await cancel(each);
    if (alarms) await this.store.update(() => ({ alarms: undefined }));
  }

  /** The alarms are stored first, so that a kill halfway leaves none that the client doesn't know. */
  private async hold(alarms: Alarm[], before: Pending[], userId: string, setAgain: boolean): Promise<void> {
    await this.save(alarms, userId);
    const toRing = yetToRing(alarms, before);
    const cancelled = before.filter((each) => !toRing.some((alarm) => findPending(alarm, [each])));
    for (const each of cancelled) await cancel(each);
    for (const alarm of toRing) {
      const found = findPending(alarm, before);
      if (!isDue(alarm) && (setAgain || !found || !isUpToDate(alarm, found))) await this.set(alarm, userId);
    }
    const { pending: after } = await readPending();
    const hasRung = (alarm: Alarm) => alarm.isSet && isDue(alarm) && !findPending(alarm, cancelled);
    const readBack = alarms.map((alarm) => ({ ...alarm, isSet: Boolean(findPending(alarm, after)) || hasRung(alarm) }));
    const kept = readBack.filter(({ isSet, answered }) => isSet || answered.length > 0);
    await this.save(kept, userId);
  }

  /** Android lists an alarm even if setting it failed, so it is cancelled then. */
  private async set(alarm: Alarm, userId: string): Promise<void> {
    try {
      await schedule(alarm, userId, this.options);
    } catch (error) {
      this.report(error);
      await cancel(alarm);
    }
  }

  private async save(alarms: Alarm[], userId: string): Promise<void> {
    const needsText = (alarm: Alarm) => alarm.answered.length > 0 && !isDue(alarm);
    const held = alarms.map((alarm) => (needsText(alarm) ? alarm : { ...alarm, wording: undefined }));
    const isSaved = JSON.stringify((await this.store.read()).alarms) === JSON.stringify({ userId, held });
    if (!isSaved) await this.store.update(() => ({ alarms: { userId, held } }));
  }
}

function asPending(alarm: Alarm, pending: Pending[]): Alarm {
  const found = findPending(alarm, pending);
  return found ? { ...alarm, isSet: true, wording: alarm.wording ?? found.wording } : alarm;
}

/** Leaves out the alarms that are long past, and the latest ones if there isn't room for all. */
function fitting(alarms: Alarm[], pending: Pending[], room: number): Alarm[] {
  const recent = alarms.filter((alarm) => alarm.at > Date.now() - REMEMBERED_FOR_MS || findPending(alarm, pending));
  const current = alarms.filter((alarm) => recent.some((each) => each === alarm || each.standsInFor === alarm.id));
  const beyond = yetToRing(current, pending).slice(room);
  return current.filter((alarm) => !beyond.includes(alarm));
}

const yetToRing = (alarms: Alarm[], pending: Pending[]) =>
  alarms.filter((alarm) => isToRing(alarm, pending)).sort((a, b) => a.at - b.at);

/** An alarm that an iPhone lists is still counting down, even if the phone's clock has passed its time. */
function isToRing(alarm: Alarm, pending: Pending[]): boolean {
  if (openLabels(alarm).length === 0) return false;
  if (!isDue(alarm)) return true;
  return Boolean(findPending(alarm, pending)) && (Platform.OS === "ios" || alarm.at > Date.now() - LOST_AFTER_MS);
}
