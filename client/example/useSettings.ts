import { useCallback, useEffect, useState } from "react";
import { AppState } from "react-native";

import { daybell } from "./daybell";

async function load() {
  // A new user exists once this has registered the device.
  const status = await daybell.sync();
  const { api } = daybell;
  const [user, categories, reminders] = await Promise.all([api.getUser(), api.listCategories(), api.listReminders()]);
  return { status, user, categories, reminders };
}

/** The screen shows only what the server has confirmed: a switch that looks on is on. */
export function useSettings() {
  const [settings, setSettings] = useState<Awaited<ReturnType<typeof load>>>();
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);

  const apply = useCallback(async (change?: () => Promise<unknown>) => {
    setBusy(true);
    try {
      await change?.();
      setSettings(await load());
      setError(undefined);
    } catch (failure) {
      setError(failure instanceof Error ? failure.message : String(failure));
    } finally {
      setBusy(false);
    }
  }, []);

  useEffect(() => {
    void apply();
    const subscription = AppState.addEventListener("change", (state) => state === "active" && void apply());
    return () => subscription.remove();
  }, [apply]);

  return { settings, error, busy, apply };
}
