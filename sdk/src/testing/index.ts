// `daybell-sdk/testing`: a real Daybell for a backend's tests, on a clock that moves only when told.
import { Daybell } from "../daybell.js";
import { DaybellError, InvalidCallError } from "../errors.js";
import { type DaybellEvent, type Envelope, eventOf, type EventOf, type EventType } from "../events.js";
import { LONGEST_TIMEOUT_MS, type Transport, transport } from "../http/transport.js";
import { instant } from "../instant.js";
import { type Receiver, startReceiver } from "./receiver.js";
import { type Server, startServer } from "./server.js";

export interface StartOptions {
  /** The instant at which the clock starts, such as "2027-01-15T07:00Z". */
  clock: Date | string;
  /** Gets each event in EventBridge's envelope. The clock waits for it, for at most five seconds. */
  onEvent?: (envelope: Envelope) => unknown;
  /** In place of `onEvent`: an address to which each event is posted. */
  eventsUrl?: string;
  /** A file of categories and templates. By default ./daybell.toml, or else the built-in one. */
  config?: string;
  /** The program, or the program and its first arguments. By default `DAYBELL_COMMAND`, or else `daybell`. */
  command?: string | string[];
  /** 300,000 by default, as the first start may download MongoDB. */
  startTimeoutMs?: number;
}

/** A push that a provider's sandbox accepted. */
export interface Push {
  at: string;
  /** Both are null for the silent push at a logout or an erasure, whose message isn't stored. */
  userId: string | null;
  deviceId: string | null;
  provider: "expo" | "apns" | "fcm";
  token: string;
  /** False if the app was uninstalled. */
  delivered: boolean;
  /** True for a push that shows nothing. */
  silent: boolean;
  /** The same for every provider. */
  content: {
    title: string | null;
    body: string | null;
    collapseId: string | null;
    data: { daybell: PushDetails; url?: string } & Record<string, unknown>;
  };
  /** The payload as the provider got it. */
  push: Record<string, unknown>;
}

export interface PushDetails {
  messageId: string;
  kind: string;
  label: string;
  category: string;
  localDate: string;
  slot: string;
  labels?: string[];
  patientId?: string;
}

/** Starts `daybell dev` on a temporary folder and a free port. It ends with this process, at the latest. */
export async function startDaybell(options: StartOptions): Promise<TestDaybell> {
  const {
    onEvent,
    config,
    command = process.env.DAYBELL_COMMAND || "daybell",
    startTimeoutMs = 300_000,
  } = options ?? {};
  const clock = instant("clock", options?.clock);
  if (!clock)
    throw new InvalidCallError('give the instant at which the clock starts, as { clock: "2027-01-15T07:00Z" }');
  if (onEvent && options.eventsUrl) throw new InvalidCallError("give onEvent or eventsUrl, and not both");

  const receiver = onEvent && (await startReceiver(onEvent));
  const flags = Object.entries({ clock, port: "0", config, "events-url": receiver?.url ?? options.eventsUrl })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `--${name}=${value}`);
  try {
    return new TestDaybell(await startServer([command, "dev", flags].flat(), startTimeoutMs), receiver);
  } catch (error) {
    receiver?.stop();
    throw error;
  }
}

class TestDaybell {
  /** Give it to your backend as `baseUrl`. A browser shows Daybell's page there. */
  readonly url: string;
  readonly client: Daybell;
  private readonly send: Transport;

  constructor(
    private readonly server: Server,
    private readonly receiver?: Receiver,
  ) {
    this.url = server.url;
    this.client = new Daybell({ baseUrl: this.url });
    // A repeated move would move the clock twice. The test runner has a timeout of its own.
    this.send = transport({ baseUrl: this.url, retries: 0, timeoutMs: LONGEST_TIMEOUT_MS });
  }

  async now(): Promise<Date> {
    return new Date(((await this.send("GET /dev/clock", {})) as { now: string }).now);
  }

  /** Returns the new time, once all that fell due has happened and its events are handled. */
  async advance(by: { days?: number; hours?: number; minutes?: number; seconds?: number }): Promise<Date> {
    const { days = 0, hours = 0, minutes = 0, seconds = 0, ...others } = by ?? {};
    if (
      typeof by !== "object" ||
      Object.keys(others).length > 0 ||
      ![days, hours, minutes, seconds].every(Number.isFinite)
    ) {
      throw new InvalidCallError("advance takes numbers of days, hours, minutes and seconds, such as { minutes: 70 }");
    }
    return this.move({ advanceMinutes: (days * 24 + hours) * 60 + minutes + seconds / 60 });
  }

  /** Like `advance`, to an instant. A string needs its offset. */
  async advanceTo(to: Date | string): Promise<Date> {
    return this.move({ to: instant("the instant", to) });
  }

  /** Waits until the events of earlier requests are handled, without moving the clock. */
  async settle(): Promise<void> {
    await this.advance({});
  }

  /** Forgets all that is stored, pushed and published, and puts the clock back to its start. */
  async reset(): Promise<void> {
    await this.send("POST /dev/reset", {});
    if (this.receiver) this.receiver.failure = undefined;
  }

  /** Oldest first. */
  async pushes({ userId }: { userId?: string } = {}): Promise<Push[]> {
    return ((await this.send("GET /dev/pushes", { query: { userId } })) as { items: Push[] }).items;
  }

  /** Each event once, oldest first. */
  events<Type extends EventType>(filter: { userId?: string; type: Type }): Promise<EventOf<Type>[]>;
  events(filter?: { userId?: string }): Promise<DaybellEvent[]>;
  async events({ userId, type }: { userId?: string; type?: EventType } = {}): Promise<DaybellEvent[]> {
    const { items } = (await this.send("GET /dev/events", { query: { userId } })) as { items: unknown[] };
    return items.map(eventOf).filter((event) => !type || event.type === type);
  }

  /** Removes the app from a phone. As with a real one, Daybell finds out only at the next push. */
  async uninstall(userId: string, deviceId: string): Promise<void> {
    await this.send("DELETE /dev/users/{userId}/devices/{deviceId}/app", { path: { userId, deviceId } });
  }

  /** Installs the app again, and registers its tokens. */
  async reinstall(userId: string, deviceId: string): Promise<void> {
    await this.send("PUT /dev/users/{userId}/devices/{deviceId}/app", { path: { userId, deviceId } });
  }

  /** The end of what `daybell dev` has printed, with its warnings. */
  output(): string {
    return this.server.output();
  }

  /** Stops it and its database, and removes their folder. A second call does nothing. */
  async stop(): Promise<void> {
    await this.server.stop();
    this.receiver?.stop();
  }

  private async move(body: object): Promise<Date> {
    const moved = (await this.send("POST /dev/clock", { body })) as { now: string; unpostedEvents?: number };
    const cause = this.receiver?.failure;
    if (this.receiver) this.receiver.failure = undefined;
    if (!moved.unpostedEvents) return new Date(moved.now);
    const handler = this.receiver ? "onEvent" : "eventsUrl";
    const why = cause ? `It threw ${String(cause)}` : "It must succeed for each one, within five seconds.";
    const what = `the clock is at ${moved.now}, but ${handler} didn't take ${moved.unpostedEvents} of the events`;
    throw new DaybellError(`${what}. ${why}`, { cause });
  }
}

export type { TestDaybell };
