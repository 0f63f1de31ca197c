type Cursor = string | null | undefined;

export async function allPages<T>(read: (cursor: Cursor) => Promise<{ items: T[]; cursor?: Cursor }>): Promise<T[]> {
  const items: T[] = [];
  let cursor: Cursor;
  do {
    const page = await read(cursor);
    items.push(...page.items);
    cursor = page.cursor;
  } while (cursor);
  return items;
}

/** The phone's date, or one that many days from it. */
export function localDate(days = 0): string {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() + days)).toISOString().slice(0, 10);
}
