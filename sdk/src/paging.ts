type Page = { cursor?: string | null };

/** The responses of a paged route. Each loop over it starts anew, and asks for a page only when it needs it. */
export class Pages<P extends Page> implements AsyncIterable<P> {
  constructor(private readonly read: (previous?: P) => Promise<P>) {}

  async *[Symbol.asyncIterator](): AsyncIterator<P> {
    let page: P | undefined;
    // A page can be empty and still have a cursor.
    do yield (page = await this.read(page));
    while (page.cursor != null);
  }

  toArray(): Promise<P[]> {
    return collect(this);
  }
}

/** The items of a paged route, over all of its pages. */
export class Items<P extends Page & { items: unknown[] }> implements AsyncIterable<P["items"][number]> {
  constructor(private readonly read: (previous?: P) => Promise<P>) {}

  async *[Symbol.asyncIterator](): AsyncIterator<P["items"][number]> {
    for await (const page of this.pages()) yield* page.items;
  }

  /** The whole responses, with their `cursor` and any other fields. */
  pages(): Pages<P> {
    return new Pages(this.read);
  }

  toArray(): Promise<P["items"][number][]> {
    return collect(this);
  }
}

/** Returns the items of a route. `read` gets the caller's query, and from the second page on also the cursor. */
export function itemsOf<Q extends Page, P extends Page & { items: unknown[] }>(
  query: Q,
  read: (query: Q) => Promise<P>,
): Items<P> {
  return new Items((previous) => read(after(previous, query)));
}

/** Like `itemsOf`, for a route whose pages aren't lists. */
export function pagesOf<Q extends Page, P extends Page>(query: Q, read: (query: Q) => Promise<P>): Pages<P> {
  return new Pages((previous) => read(after(previous, query)));
}

/** A forecast's later pages get the first one's `start`, so that all of them count the same 24 hours. */
function after<Q extends Page>(previous: (Page & { start?: string }) | undefined, query: Q): Q {
  return previous ? { ...query, cursor: previous.cursor, ...(previous.start && { start: previous.start }) } : query;
}

async function collect<T>(source: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const each of source) all.push(each);
  return all;
}
