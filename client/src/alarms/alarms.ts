import type * as Notifications from "expo-notifications";

import { type Entry, perform } from "../actions.js";
import type { Send, Server } from "../http.js";
import type { Options } from "../options.js";
import { type Content, kindOf, labelsOf, type Push, pushIn } from "../push.js";
import type { Store } from "../store.js";
import { dismissSnoozed } from "../tray.js";
import type { Report, Session } from "../types.js";
import { type Alarm, isDue, isSameOccurrence } from "./alarm.js";
import { Arming } from "./arming.js";
import { HeldAlarms } from "./held.js";
import { type Obstacle, readObstacle } from "./obstacles.js";
import { isStandInId } from "./retiming.js";
import { LocalSnoozes } from "./snoozes.js";

const TOP_UP_EVERY_MS = 60 * 60_000;

export interface AlarmStatus {
  /** How many alarms have yet to ring on this phone. */
  armed: number;
  /** When the last of them rings. */
  until: string | null;
  /** Why none is armed, or null if some are. */
  reason: Obstacle | null;
}

/** What the rest of the client does with alarms. Only `arm` and `perform` throw: other errors are reported. */
export class Alarms {
  private readonly held: HeldAlarms;
  private readonly arming: Arming;
  private readonly snoozes: LocalSnoozes;
  private lastCheck: { obstacle: Obstacle | null; at: number } = { obstacle: null, at: Date.now() };

  constructor(
    private readonly options: Options,
    server: Server,
    private readonly store: Store,
    private readonly report: Report,
  ) {
    this.held = new HeldAlarms(options, store, report);
    this.arming = new Arming(options, server, store, this.held);
    this.snoozes = new LocalSnoozes(store, this.held);
  }

  /** With the option off, it only cancels what an earlier version of the app armed, and tells the server. */
  async arm(session: Session): Promise<void> {
    this.lastCheck = { obstacle: await readObstacle(this.options, session.userId), at: Date.now() };
    await this.arming.arm(session);
  }

  /** Applies the unsent answers and undos. Call it before they are sent. */
  async applyAnswers(): Promise<void> {
    await this.held.update().catch(this.report);
    await this.dismissTooSoon().catch(this.report);
  }

  /** The server follows up a dose from its listed time. A group's follow-up stays, for the sake of its other drugs. */
  private async dismissTooSoon(): Promise<void> {
    const held = await this.held.read();
    for (const { id, about } of held.filter(isDue)) {
      const waiting = held.filter((alarm) => alarm.standsInFor === id && !isDue(alarm));
      if (waiting.length === labelsOf(about).length) await dismissSnoozed(id);
    }
  }

  async snooze(messageId: string, pressed?: Notifications.Notification): Promise<void> {
    if (this.options.alarms) await this.snoozes.set(messageId, pressed).catch(this.report);
  }

  /** Sends an action of the outbox. */
  async perform(entry: Entry, send: Send): Promise<unknown> {
    if (entry.kind === "opened" && isStandInId(entry.messageId)) return;
    return entry.kind === "snooze" ? this.snoozes.send(entry, send) : perform(entry, send);
  }

  async handleArrival(content: Content): Promise<void> {
    const push = pushIn(content);
    if (kindOf(content) === "alarms_ended") await this.cancelAll();
    else if (push) await this.giveWayTo(push).catch(this.report);
  }

  /** The server pushes a dose only if its alarm is stale or unknown, and that alarm would ring it a second time. */
  private async giveWayTo(push: Push): Promise<void> {
    const isPushed = ({ id, about, at, revision }: Alarm) =>
      at > Date.now() &&
      about.kind === push.kind &&
      (id === push.messageId || (isSameOccurrence(about, push) && (push.kind === "reminder" || !revision))) &&
      (about.labels ?? []).every((label) => push.labels?.includes(label));
    if (!(await this.held.read()).some(isPushed)) return;
    this.arming.outdateList();
    await this.held.update((alarms) => alarms.filter((alarm) => !isPushed(alarm)));
  }

  cancelAll(): Promise<void> {
    this.arming.outdateList();
    return this.held.cancelAll().catch(this.report);
  }

  /** Whether an app that stays open should arm again, because a permission has changed or the list is getting old. */
  async needArming(): Promise<boolean> {
    const { userId } = await this.store.read();
    if (!this.options.alarms || userId === null) return false;
    const [obstacle, last] = [await readObstacle(this.options, userId), this.lastCheck];
    if (obstacle === last.obstacle && Math.abs(Date.now() - last.at) < TOP_UP_EVERY_MS) return false;
    this.lastCheck = { obstacle, at: Date.now() };
    return true;
  }

  async status(): Promise<AlarmStatus> {
    const times = (await this.held.read()).filter(({ isSet, at }) => isSet && at > Date.now()).map(({ at }) => at);
    const armed = times.length;
    if (armed > 0) return { armed, until: new Date(Math.max(...times)).toISOString(), reason: null };
    const seen = await readObstacle(this.options, (await this.store.read()).userId);
    return { armed, until: null, reason: seen ?? (this.held.hasRoom ? this.arming.obstacle : "no_room") };
  }
}
