import * as Notifications from "expo-notifications";
import { AppState, Platform } from "react-native";

import { Account } from "./account.js";
import {
  type Action,
  type Answer,
  answerOf,
  checkDate,
  checkSnooze,
  isOwnAnswer,
  type Marking,
  undoOf,
} from "./actions.js";
import { Alarms, type AlarmStatus } from "./alarms/alarms.js";
import { dismissIfCleared } from "./alerts.js";
import { type Api, apiOver, type PatientApi, patientApiOver } from "./api.js";
import { SNOOZE } from "./buttons.js";
import { ServerClock } from "./clock.js";
import { InvalidCallError, isFinal, isWriteLimit } from "./errors.js";
import { isInFront } from "./front.js";
import { afterEachWrite, checkInPath, type Send, sender, type Server } from "./http.js";
import { type IntakeReminder, markOfIntake } from "./intake.js";
import { Loop } from "./loop.js";
import type { Options } from "./options.js";
import { Outbox } from "./outbox.js";
import { type Permission, readPermission } from "./permission.js";
import { DEFAULT_SNOOZE_MINUTES, handlePress } from "./presses.js";
import { type Content, kindOf, pushOf } from "./push.js";
import { Registration } from "./registration.js";
import { Store } from "./store.js";
import { canGetPushes, PushTokens } from "./token.js";
import { dismissAnswered, dismissSnoozed, showIfUndrawn } from "./tray.js";
import type { Mark, Session, SilencedBy, Target } from "./types.js";

const CHECK_FOR_CHANGES_EVERY_MS = 60_000;
const NO_PUSHES = "Expo Go gets no pushes on Android, so this device isn't registered. Use a development build.";

export interface Status {
  deviceId: string;
  /** Whether the latest attempt to register this device reached the server. */
  registered: boolean;
  /** False in Expo Go on Android, where the device is never registered. Everything else works there. */
  canGetPushes: boolean;
  permission: Permission;
  /** Why reminders show without a sound, or null. On Android it tells of the urgent categories' channels. */
  silencedBy: SilencedBy | null;
  /** The number of actions that the server has not confirmed yet. */
  pending: number;
  alarms: AlarmStatus;
}

/** A caregiver's calls for one patient. Each works like the client's own of that name. */
export interface ForPatient extends Pick<Daybell, "markDone" | "markSkipped" | "undoDone"> {
  api: PatientApi;
}

/** The client. Create one for the whole life of the app. It makes no request until it is called. */
export class Daybell {
  readonly api: Api;

  private readonly report = (error: unknown) => reportTo(this.options, error);
  private readonly store = new Store(this.report);
  private readonly loop = new Loop(() => this.syncOnce());
  private readonly server: Server;
  private readonly send: Send;
  private readonly alarms: Alarms;
  private readonly outbox: Outbox;
  private readonly account: Account;
  private readonly tokens: PushTokens;
  private readonly registration: Registration;
  private listening = false;
  private registered = false;
  /** Whether the app has asked for a registration that hasn't succeeded yet. No push, press or task asks for one. */
  private loginDue = false;

  constructor(private readonly options: Options) {
    checkOptions(options);
    this.server = { baseUrl: options.baseUrl, clock: new ServerClock() };
    this.alarms = new Alarms(options, this.server, this.store, this.report);
    this.outbox = new Outbox(this.server, this.store, (entry, send) => this.alarms.perform(entry, send), this.report);
    this.account = new Account(options.getSession, this.store, this.outbox, this.alarms, this.report);
    this.tokens = new PushTokens(options.projectId);
    this.registration = new Registration(options, this.server, this.store, this.tokens, this.report);
    this.send = sender(this.server, async () => (await this.account.requireSession()).accessToken);
    this.api = apiOver(options.alarms ? afterEachWrite(this.send, () => void this.loop.run()) : this.send);
    Notifications.addNotificationReceivedListener((push) => void this.handleInFront(push).catch(this.report));
  }

  /**
   * Starts the client and syncs. Call it at every launch, whether or not a user is signed in, and again after a
   * sign-in. It doesn't throw when the device is offline.
   */
  async start({ askPermission = true } = {}): Promise<Status> {
    this.account.wanted = true;
    this.registration.mayPrompt = askPermission;
    if (!this.listening) await this.listen();
    return this.sync();
  }

  /** Registers the device and sends the pending actions now. */
  sync(): Promise<Status> {
    this.loginDue = true;
    return this.syncInBackground();
  }

  /**
   * Syncs from a periodic background task. It works without `start`, shows no prompt, and doesn't throw when the device
   * is offline. It never brings back a user who was erased, or a device that was logged out.
   */
  async syncInBackground(): Promise<Status> {
    await this.loop.run();
    const { deviceId, outbox } = await this.store.read();
    return {
      deviceId,
      registered: this.registered,
      canGetPushes: canGetPushes(),
      permission: await readPermission(),
      silencedBy: await this.registration.silencedBy(),
      pending: outbox.length,
      alarms: await this.alarms.status(),
    };
  }

  /** Shows the system's permission prompt, if the system still allows it, and then syncs. */
  async askPermission(): Promise<Status> {
    await this.registration.prompt({ evenIfProvisional: true });
    return this.sync();
  }

  /**
   * Opens Android's setting for exact alarms unless they are allowed, and syncs once the user is back. On iOS it only
   * syncs. It throws if the app doesn't declare `SCHEDULE_EXACT_ALARM`.
   */
  async askExactAlarms(): Promise<Status> {
    await Notifications.requestExactAlarmPermissionsAsync();
    return this.sync();
  }

  /** Logs this device out. Await it before the app ends its own session, because it needs the access token. */
  async logOut(): Promise<Status> {
    await this.account.logOut();
    return this.sync();
  }

  /**
   * Erases all of the user's data on the server. It also logs out, so that a later registration doesn't create the
   * user again.
   */
  erase(): Promise<void> {
    return this.loop.runExclusively(async () => {
      const session = await this.account.requireSession();
      await sender(this.server, async () => session.accessToken)("delete", "/v1/me", {});
      await this.account.forget(session);
    });
  }

  async markDone(answer: Answer): Promise<Status> {
    return this.submit(answerOf("done", answer));
  }

  /** Records that it was deliberately not taken. Like Done, that stops its follow-ups and its escalation. */
  async markSkipped(answer: Answer): Promise<Status> {
    return this.submit(answerOf("skipped", answer));
  }

  /** Undoes either answer. */
  undoDone(target: Target): Promise<Status> {
    return this.submit(undoOf(target));
  }

  /** Records an intake of a drug that is taken when needed, by default now. `undoDone` takes the `mark` it returns. */
  async logIntake(reminder: IntakeReminder, at?: Date): Promise<Status & { mark: Required<Mark> }> {
    const mark = markOfIntake(reminder, checkDate(at ?? new Date()));
    return { ...(await this.markDone({ ...mark, at })), mark };
  }

  /** Returns the calls for someone whom the user cares for. The id is from `api.listPatients`, or from an alert. */
  forPatient(patientId: string): ForPatient {
    checkInPath("patientId", patientId);
    const submit = (marking: Marking) => this.submit({ kind: "forPatient", patientId, marking });
    return {
      api: patientApiOver(patientId, this.send),
      markDone: async (answer) => submit(answerOf("done", answer)),
      markSkipped: async (answer) => submit(answerOf("skipped", answer)),
      undoDone: (target) => submit(undoOf(target)),
    };
  }

  async snooze(messageId: string, minutes = this.options.snoozeMinutes ?? DEFAULT_SNOOZE_MINUTES): Promise<Status> {
    return this.submit({ kind: "snooze", messageId, minutes: checkSnooze(minutes) });
  }

  /**
   * Handles a press or an arriving push from a background task, and ignores those that aren't Daybell's. It works
   * without `start`. Await it, as the system stops the task's JavaScript soon after it ends.
   */
  async handleTask(payload: Notifications.NotificationTaskPayload): Promise<void> {
    if (!("actionIdentifier" in payload)) return this.handleArrival({ dataString: payload.data?.dataString });
    if (!pushOf(payload.notification)) return;
    await this.storePress(payload);
    await this.loop.run();
  }

  /** Any push of Daybell's, a silent one too, is a sign of a network and a chance to sync. */
  private async handleArrival(content: Content): Promise<void> {
    if (kindOf(content) === null) return;
    await this.alarms.handleArrival(content);
    await this.outbox.dismissAlreadyAnswered().catch(this.report);
    await this.loop.run();
  }

  /** Before `start` it only shows the push, as the app may not have its session yet. */
  private async handleInFront(push: Notifications.Notification): Promise<void> {
    const { trigger, content } = push.request;
    if (!(trigger && "type" in trigger && trigger.type === "push")) return;
    void dismissIfCleared(push).catch(this.report);
    await showIfUndrawn(push, await this.outbox.unsentMarkings().catch(() => [])).catch(this.report);
    if (this.listening) await this.handleArrival(content);
  }

  private async submit(action: Action): Promise<Status> {
    await this.account.enqueue(action);
    await (action.kind === "snooze" ? this.alarms.snooze(action.messageId) : this.alarms.applyAnswers());
    if (action.kind === "snooze") await dismissSnoozed(action.messageId).catch(this.report);
    if (isOwnAnswer(action)) await dismissAnswered(action).catch(this.report);
    return this.sync();
  }

  private async storePress(press: Notifications.NotificationResponse): Promise<void> {
    await handlePress(press, this.store, this.options).catch(this.report);
    const push = press.actionIdentifier === SNOOZE && pushOf(press.notification);
    await (push ? this.alarms.snooze(push.messageId, press.notification) : this.alarms.applyAnswers());
  }

  /**
   * Subscribes to the events that call for a sync. It also polls, because an app that stays in the foreground gets
   * no event when the zone, the locale, the permission or a channel changes.
   */
  private async listen(): Promise<void> {
    this.listening = true;
    if (canGetPushes()) this.tokens.watch(() => void this.loop.run());
    else this.report(new InvalidCallError(NO_PUSHES));
    AppState.addEventListener("change", (state) => state === "active" && void this.sync().catch(this.report));
    setInterval(() => void this.syncIfChanged().catch(this.report), CHECK_FOR_CHANGES_EVERY_MS);
    Notifications.addNotificationResponseReceivedListener((press) => void this.handleTask(press));
    const launchedBy = Notifications.getLastNotificationResponse();
    if (launchedBy) await this.storePress(launchedBy);
  }

  private async syncIfChanged(): Promise<void> {
    if ((await this.registration.hasChanged()) || (await this.alarms.needArming())) await this.loop.run();
  }

  /**
   * Runs one sync, and returns false if something failed that should be retried. Every step runs even if an earlier
   * one failed, so that an action that can't be sent doesn't keep a new zone from being registered.
   */
  private async syncOnce(): Promise<boolean> {
    let finished = true;
    const failed = (error: unknown) => {
      this.report(error);
      finished &&= isFinal(error);
      if (isWriteLimit(error)) this.loop.delayRetry(error.retryAfterSeconds ?? 0);
      return null;
    };
    await this.alarms.applyAnswers();
    const session = await this.account.session().catch(failed);
    if (session) await this.account.logIn(session).catch(failed);
    for (const userId of (await this.outbox.users().catch(failed)) ?? []) {
      await this.outbox.flush(userId, session).catch(failed);
    }
    await this.outbox.dismissAlreadyAnswered().catch(this.report);
    if (session && finished) await this.outbox.dismissLateFollowUps(session).catch(this.report);
    await this.registration.releaseIfAbandoned().catch(failed);
    this.registered = (await this.register(session).catch(failed)) ?? false;
    if (session) await this.alarms.arm(session).catch(failed);
    return finished;
  }

  /** Only an app that is in front may log the device in. */
  private async register(session: Session | null): Promise<boolean> {
    if (!canGetPushes()) return false;
    if (session?.userId !== (await this.store.read()).userId) return false;
    const mayLogIn = this.loginDue && this.account.wanted && isInFront();
    if (!mayLogIn) return this.registration.renew(session);
    this.loginDue = false;
    await this.registration.register(session).catch((error: unknown) => {
      this.loginDue = true;
      throw error;
    });
    return true;
  }
}

function checkOptions({ baseUrl, snoozeMinutes = DEFAULT_SNOOZE_MINUTES }: Options): void {
  if (Platform.OS === "web") throw new InvalidCallError("Expo's pushes reach Android and iOS only");
  if (!/^https?:\/\/./.test(baseUrl)) throw new InvalidCallError(`baseUrl must be an http(s) URL, not "${baseUrl}"`);
  checkSnooze(snoozeMinutes);
}

/** Passes an error to `onError`. If that throws too, it is only logged, so that retries continue. */
function reportTo({ onError = console.warn }: Options, error: unknown): void {
  try {
    onError(error);
  } catch (failure) {
    console.warn(failure);
  }
}
