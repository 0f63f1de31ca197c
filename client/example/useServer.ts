import { useCallback, useEffect, useState } from "react";
import { AppState } from "react-native";

export type Apply = (change: () => Promise<unknown>) => void;

/**
 * Loads a screen's data, and loads it again after each change and whenever the app comes to the front. So a screen
 * shows only what the server has confirmed: a switch that looks on is on.
 */
export function useServer<T>(load: () => Promise<T>) {
  const [data, setData] = useState<T>();
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);

  const apply = useCallback(
    async (change?: () => Promise<unknown>) => {
      setBusy(true);
      try {
        await change?.();
        setData(await load());
        setError(undefined);
      } catch (failure) {
        setError(failure instanceof Error ? failure.message : String(failure));
      } finally {
        setBusy(false);
      }
    },
    [load],
  );

  useEffect(() => {
    void apply();
    const subscription = AppState.addEventListener("change", (state) => state === "active" && void apply());
    return () => subscription.remove();
  }, [apply]);

  return { data, error, busy, apply };
}
