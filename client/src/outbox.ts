import { type Action, type Entry, isAnswer, isOwnAnswer, type Marking, markingOf, ownMarkings } from "./actions.js";
import { dismissAnsweredAlerts } from "./alerts.js";
import { ApiError, isDamage, isFinal, isWriteLimit, NotYetError } from "./errors.js";
import { type Send, sender, type Server } from "./http.js";
import type { Store } from "./store.js";
import { dismissAnswered, dismissAnsweredFollowUps, dismissConfirmed, dismissPutOff } from "./tray.js";
import type { Message, Report, Session } from "./types.js";
import { partingToken, randomId } from "./vault.js";

const MAX_AGE_MS = 7 * 24 * 60 * 60_000;
const EXPECT_LATE_FOLLOW_UPS_MS = 60 * 60_000;

export function entryOf(userId: string, action: Action): Entry {
  return { ...action, id: randomId(), userId, madeAt: Date.now() };
}

/**
 * Holds the actions that the server hasn't confirmed. Each user's actions are sent in order, and only with that
 * user's access token.
 */
export class Outbox {
  constructor(
    private readonly server: Server,
    private readonly store: Store,
    private readonly perform: (entry: Entry, send: Send) => Promise<unknown>,
    private readonly report: Report,
  ) {}

  async entriesOf(userId: string): Promise<Entry[]> {
    return (await this.store.read()).outbox.filter((entry) => entry.userId === userId);
  }

  async logoutOf(userId: string): Promise<Entry | undefined> {
    return (await this.entriesOf(userId)).find((entry) => entry.kind === "logout");
  }

  async users(): Promise<string[]> {
    return [...new Set((await this.store.read()).outbox.map((entry) => entry.userId))];
  }

  /** Returns the logged-in user's own answers and undos that the server hasn't confirmed, in order. */
  async unsentMarkings(): Promise<Marking[]> {
    const { outbox, userId } = await this.store.read();
    return ownMarkings(outbox).filter((entry) => entry.userId === userId);
  }

  /** Removes from the screen what the server has sent only because it lacks an answer that is waiting here. */
  async dismissAlreadyAnswered(): Promise<void> {
    const unsent = await this.unsentMarkings();
    if (unsent.length > 0) await dismissAnswered(...unsent);
  }

  /**
   * Removes a follow-up that came after its answer was sent. Google keeps it while the phone is offline, and may hand
   * it over only once the outbox has used the new network.
   */
  async dismissLateFollowUps({ accessToken }: Session): Promise<void> {
    const { answerSentAt = 0 } = await this.store.read();
    if (Date.now() - answerSentAt > EXPECT_LATE_FOLLOW_UPS_MS) return;
    await dismissAnsweredFollowUps(sender(this.server, async () => accessToken));
  }

  /** Sends a user's actions. It throws at the first retryable failure, so that later actions can't overtake it. */
  async flush(userId: string, session: Session | null): Promise<void> {
    await this.dropExpired(userId);
    if (session?.userId === userId) await this.sendAll(userId, session.accessToken);
    else await this.flushLoggedOut(userId);
  }

  /** Drops the user's unsent logout, which would undo their new login if it were sent. */
  async cancelLogout(userId: string): Promise<void> {
    for (const entry of await this.entriesOf(userId)) {
      if (entry.kind === "logout") await this.remove(entry);
    }
  }

  /**
   * Sends the actions of a user who has logged out, with the access token saved at the logout. Once that token has
   * expired, the remaining actions wait for the user's next login.
   */
  private async flushLoggedOut(userId: string): Promise<void> {
    const logout = await this.logoutOf(userId);
    const accessToken = logout && (await partingToken.read(logout.id));
    if (!accessToken) return;
    try {
      await this.sendAll(userId, accessToken);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 401)) throw error;
      await partingToken.forget(logout.id);
    }
  }

  /**
   * Over the limit on writes, only answers are still tried: the server never refuses an occurrence's first, and their
   * `givenAt` keeps them in order. All else waits for the retry.
   *
   * A patient's damaged record can take days to repair, so an answer for them waits without holding up anything else.
   */
  private async sendAll(userId: string, accessToken: string): Promise<void> {
    const send = sender(this.server, async () => accessToken);
    let refusal: ApiError | undefined;
    let delay: Error | undefined;
    for (const entry of await this.withTimesOfPresses(userId, send)) {
      if (refusal && !isAnswer(entry)) continue;
      await this.sendOne(entry, send).catch((error: unknown) => {
        if (isWriteLimit(error)) refusal = error;
        else if (entry.kind === "forPatient" && isDamage(error)) delay = error;
        else if (error instanceof NotYetError) delay = error;
        else throw error;
      });
    }
    if (refusal) throw refusal;
    if (delay) throw delay;
  }

  /**
   * Returns the user's actions, once each answer and undo has its `givenAt`. That is set before the first attempt and
   * never changes, because the server wouldn't take an earlier time as a correction. So the server's time is asked for
   * first, unless it is known.
   */
  private async withTimesOfPresses(userId: string, send: Send): Promise<Entry[]> {
    const { clock } = this.server;
    const entries = await this.entriesOf(userId);
    const untimed = entries.filter((entry) => markingOf(entry) && !entry.givenAt);
    if (untimed.length === 0) return entries;
    if (!clock.isFresh) {
      await send("get", "/v1/me/categories", {}).catch((error: unknown) => {
        if (!isFinal(error)) throw error;
      });
    }
    const times = new Map(untimed.map(({ id, madeAt }) => [id, clock.instantOfPress(madeAt)]));
    const timed = (entry: Entry) => (times.has(entry.id) ? { ...entry, givenAt: times.get(entry.id) } : entry);
    await this.store.update(({ outbox }) => ({ outbox: outbox.map(timed) }));
    return entries.map(timed);
  }

  private async sendOne(entry: Entry, send: Send): Promise<void> {
    try {
      const response = await this.perform(entry, send);
      if (entry.kind === "logout") {
        await this.store.update(({ owners }) => ({ owners: owners.filter((id) => id !== entry.userId) }));
      } else if (isOwnAnswer(entry)) {
        await this.store.update(() => ({ answerSentAt: Date.now() }));
        await dismissConfirmed(entry, send).catch(this.report);
      } else if (entry.kind === "snooze" && response) {
        await dismissPutOff(response as Message, send).catch(this.report);
      } else if (entry.kind === "forPatient" && isAnswer(entry)) {
        await dismissAnsweredAlerts(entry.patientId, send).catch(this.report);
      }
    } catch (error) {
      if (!isFinal(error)) throw error;
      this.report(error);
    }
    await this.remove(entry);
  }

  private async dropExpired(userId: string): Promise<void> {
    for (const entry of await this.entriesOf(userId)) {
      if (Date.now() - entry.madeAt <= MAX_AGE_MS) continue;
      this.report(new Error(`"${(markingOf(entry) ?? entry).kind}" is dropped, since it could not be sent for a week`));
      await this.remove(entry);
    }
  }

  async remove(entry: Entry): Promise<void> {
    await this.store.update(({ outbox }) => ({ outbox: outbox.filter(({ id }) => id !== entry.id) }));
    if (entry.kind === "logout") await partingToken.forget(entry.id).catch(this.report);
  }
}
