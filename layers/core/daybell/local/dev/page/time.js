// Formats times. A wall time is a string such as 2027-01-15T09:00:00, in the user's zone and never the browser's.

export const wallNow = (user, secondsAhead = 0) =>
  new Date(Date.now() + (user.utcOffsetSeconds + secondsAhead) * 1000).toISOString().slice(0, 19);

export const minuteOf = (wall) => wall.slice(11, 16);

export const secondOf = (wall) => wall.slice(11, 19);

export const dayOf = (wall, style = "short") =>
  new Date(`${wall}Z`).toLocaleDateString("en-GB", { timeZone: "UTC", weekday: style, day: "numeric", month: style });

export const placeOf = (zone) => zone?.split("/").at(-1).replaceAll("_", " ") ?? "No time zone";

export function skyOf(user) {
  if (!user.timezone) return "none";
  const hour = Number(wallNow(user).slice(11, 13));
  if (hour < 5 || hour >= 21) return "night";
  return hour < 9 ? "dawn" : hour < 17 ? "day" : "dusk";
}

export function until(instant) {
  const seconds = Math.ceil((Date.parse(instant) - Date.now()) / 1000);
  if (seconds <= 0) return "now";
  return seconds < 100 ? `in ${seconds} s` : `in ${Math.round(seconds / 60)} min`;
}
