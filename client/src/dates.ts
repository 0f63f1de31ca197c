const DAY_MS = 24 * 60 * 60_000;

export function addDays(localDate: string, days: number): string {
  return new Date(Date.parse(localDate) + days * DAY_MS).toISOString().slice(0, 10);
}
