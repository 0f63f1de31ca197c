// Formats times. A wall time is a string such as 2027-01-15T09:00:00, in the user's zone. All of them come from the
// server, so neither the browser's clock nor its zone matters.

export const minuteOf = (wall) => wall.slice(11, 16);

export const secondOf = (wall) => wall.slice(11, 19);

export const dateOf = (wall) => wall.slice(0, 10);

export const later = (wall, seconds) => new Date(Date.parse(`${wall}Z`) + seconds * 1000).toISOString().slice(0, 19);

export const dayOf = (wall, style = "short", year = undefined) =>
  new Date(`${dateOf(wall)}T00:00Z`)
    .toLocaleDateString("en-GB", { timeZone: "UTC", weekday: style, day: "numeric", month: style, year })
    .replace(",", "");

/** Has the year unless that is the present one. */
export const dayFrom = (wall, now) => dayOf(wall, "short", wall.slice(0, 4) === now?.slice(0, 4) ? undefined : "numeric");

/** Leaves out the date if it is today's. It doesn't break across lines. */
export function momentOf(wall, now) {
  if (now && dateOf(wall) === dateOf(now)) return minuteOf(wall);
  return `${dayFrom(wall, now)} ${minuteOf(wall)}`.replaceAll(" ", "\u00a0");
}

/** The wall time in UTC of an instant that the API gave. */
export const inUtc = (instant) => instant.slice(0, 19);

export const placeOf = (zone) => zone?.split("/").at(-1).replaceAll("_", " ") ?? "No time zone";

export function skyOf({ nowLocal }) {
  if (!nowLocal) return "none";
  const hour = Number(nowLocal.slice(11, 13));
  if (hour < 5 || hour >= 21) return "night";
  return hour < 9 ? "dawn" : hour < 17 ? "day" : "dusk";
}

export const secondsBetween = (earlier, instant) => (Date.parse(instant) - Date.parse(earlier)) / 1000;

export function until(instant, now) {
  const seconds = Math.ceil(secondsBetween(now, instant));
  if (seconds <= 0) return "now";
  return seconds < 100 ? `in ${seconds} s` : `in ${Math.round(seconds / 60)} min`;
}
