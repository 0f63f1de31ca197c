import { ApiError } from "../errors.js";
import { type Send, sender, type Server } from "../http.js";
import type { Options } from "../options.js";
import type { Store } from "../store.js";
import type { AlarmList, Session } from "../types.js";
import { type Alarm, isDue } from "./alarm.js";
import { isUnanswered } from "./answers.js";
import type { Change, HeldAlarms } from "./held.js";
import { withList } from "./list.js";
import { type Obstacle, readObstacle } from "./obstacles.js";
import { isPutOff } from "./retiming.js";

const ROUTE = "/v1/me/devices/{deviceId}/alarms";
const CLOCK_TOLERANCE_MS = 2 * 60_000;
const ATTEMPTS = 3;

/** Sets the alarms that the server lists, and tells it which are armed. It then sends no push for those. */
export class Arming {
  /** Why the phone has no alarms, if it has none, going by the latest exchange with the server. */
  obstacle: Obstacle = "not_synced";
  private listsOutdated = 0;

  constructor(
    private readonly options: Options,
    private readonly server: Server,
    private readonly store: Store,
    private readonly held: HeldAlarms,
  ) {}

  /** Makes sure that a list which is on its way isn't used. */
  outdateList(): void {
    this.listsOutdated += 1;
    this.obstacle = "not_synced";
  }

  /** If the server can't be told, the alarms stay: one that rings beside its push is better than none. */
  async arm({ userId, accessToken }: Session): Promise<void> {
    const send = sender(this.server, async () => accessToken);
    this.obstacle = "not_synced";
    try {
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (await this.armOnce(userId, send)) return;
      }
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      this.obstacle = "not_registered";
      return this.held.cancelAll();
    }
    throw new Error("the alarms changed each time that they were set");
  }

  /** Returns false if the list was out of date by the time that it was armed. */
  private async armOnce(userId: string, send: Send): Promise<boolean> {
    const { deviceId, userId: loggedIn } = await this.store.read();
    if (loggedIn !== userId) return true;
    const outdated = this.listsOutdated;
    const isCurrent = () => outdated === this.listsOutdated;
    const list = (await readObstacle(this.options, userId)) ? null : await this.readList(deviceId, send);
    if (list) {
      const owed = await this.owedStandIns(list, send);
      const change: Change = (alarms, entries) => (isCurrent() ? withList(alarms, list, entries, owed) : alarms);
      await this.held.update(change, { setAgain: true });
      if (!isCurrent()) return false;
      this.obstacle = list.items.length > 0 ? "not_set" : "nothing_due";
    } else {
      await this.held.cancelAll();
    }
    // One that has rung or is put off is reported while it is listed, or the server would push it.
    const isArmed = (alarm: Alarm) =>
      (alarm.isSet || isPutOff(alarm)) && alarm.revision && list?.items.some(({ id }) => id === alarm.id);
    const armed = (await this.held.read()).filter(isArmed);
    const stale = await this.tell(deviceId, armed, send);
    return armed.every((alarm) => isDue(alarm) || !stale.includes(alarm.id));
  }

  /** Returns the stand-ins of the doses whose listed time has passed, and that are still unanswered at that time. */
  private async owedStandIns({ serverTime }: AlarmList, send: Send): Promise<Alarm[]> {
    const [held, owed] = [await this.held.read(), [] as Alarm[]];
    for (const alarm of held.filter(({ standsInFor, answered }) => standsInFor && answered.length === 0)) {
      const hasPassed = held.some(({ id, at }) => id === alarm.standsInFor && at <= Date.parse(serverTime));
      if (hasPassed && (await isUnanswered(alarm, send))) owed.push(alarm);
    }
    return owed;
  }

  /** Returns null if the phone's clock is far from the server's. */
  private async readList(deviceId: string, send: Send): Promise<AlarmList | null> {
    const sentAt = Date.now();
    const list = await send("get", ROUTE, { path: { deviceId } });
    const serverTime = Date.parse(list.serverTime);
    if (serverTime >= sentAt - CLOCK_TOLERANCE_MS && serverTime <= Date.now() + CLOCK_TOLERANCE_MS) return list;
    this.obstacle = "wrong_clock";
    return null;
  }

  /** Returns the ids that are out of date. */
  private async tell(deviceId: string, alarms: Alarm[], send: Send): Promise<string[]> {
    const { arming = { sequence: 0, isEmpty: !this.options.alarms } } = await this.store.read();
    if (alarms.length === 0 && arming.isEmpty) return [];
    const armed = alarms.flatMap(({ id, revision }) => (revision ? [{ id, revision }] : []));
    const putAfter = async (last: number) => {
      const sequence = last + 1;
      await this.store.update(() => ({ arming: { sequence, isEmpty: false } }));
      const { stale } = await send("put", ROUTE, { path: { deviceId }, body: { sequence, armed } });
      if (armed.length === 0) await this.store.update(() => ({ arming: { sequence, isEmpty: true } }));
      return stale;
    };
    return putAfter(arming.sequence).catch((error: unknown) => {
      // An iPhone keeps its device id through a reinstall, and loses its count.
      if (error instanceof ApiError && error.sequence !== undefined) return putAfter(error.sequence);
      throw error;
    });
  }
}
