// Why a phone holds no alarms.
import * as Notifications from "expo-notifications";

import type { Options } from "../options.js";
import { readPermission } from "../permission.js";
import { canGetPushes } from "../token.js";

/** docs/client.md says what each means. */
export type Obstacle =
  | "off"
  | "signed_out"
  | "not_registered"
  | "no_permission"
  | "no_exact_alarms"
  | "wrong_clock"
  | "no_room"
  | "not_set"
  | "not_synced"
  | "nothing_due";

/** Returns an obstacle that the phone can see by itself. Without exact alarms, Android may ring an hour late. */
export async function readObstacle({ alarms }: Options, userId: string | null): Promise<Obstacle | null> {
  if (!alarms) return "off";
  if (userId === null) return "signed_out";
  if (!canGetPushes()) return "not_registered";
  if (!(await readPermission()).granted) return "no_permission";
  return (await Notifications.getExactAlarmPermissionsAsync()).granted ? null : "no_exact_alarms";
}
