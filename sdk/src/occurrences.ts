import type { Send } from "./http/send.js";
import { instant } from "./instant.js";
import type { CallOptions } from "./options.js";
import { type Items, itemsOf } from "./paging.js";
import type { Adherence, AdherenceQuery, Answer, OccurrenceQuery, Schemas, Target } from "./types.js";

type Root = "/v1/users/{userId}" | "/v1/users/{userId}/patients/{patientId}";

/** The calls about one person's occurrences: a user's own, or a patient's as far as the caregiver's link allows. */
export class Occurrences {
  constructor(
    private readonly send: Send,
    private readonly root: Root,
    private readonly path: { userId: string; patientId?: string },
  ) {}

  listOccurrences(query: OccurrenceQuery, options?: CallOptions): Items<Schemas["OccurrencePage"]> {
    return itemsOf(query, (query) => this.send(`GET ${this.root}/occurrences`, { path: this.path, query }, options));
  }

  getAdherence(query: AdherenceQuery, options?: CallOptions): Promise<Adherence> {
    return this.send(`GET ${this.root}/adherence`, { path: this.path, query }, options);
  }

  markDone(answer: Answer, options?: CallOptions): Promise<void> {
    return this.answer("done", answer, options);
  }

  markSkipped(answer: Answer, options?: CallOptions): Promise<void> {
    return this.answer("skipped", answer, options);
  }

  /** Undoes either answer. */
  async undoDone(target: Target, options?: CallOptions): Promise<void> {
    const query = { givenAt: instant("givenAt", target.givenAt), except: target.except?.join(",") || undefined };
    const request = { path: this.pathOf(target), query, onRetry: { query: givenNow(query) } };
    return this.send(`DELETE ${this.routeOf("done", target)}`, request, options);
  }

  private async answer(kind: "done" | "skipped", answer: Answer, options?: CallOptions): Promise<void> {
    const body = { at: instant("at", answer.at), givenAt: instant("givenAt", answer.givenAt), except: answer.except };
    const request = { path: this.pathOf(answer), body, onRetry: { body: givenNow(body) } };
    return this.send(`PUT ${this.routeOf(kind, answer)}`, request, options);
  }

  /** Only `undefined` means the whole date. A slot that is null or empty is refused as an id. */
  private routeOf(kind: "done" | "skipped", { slot }: Target) {
    return `${this.root}/reminders/{label}/${kind}/{date}${slot === undefined ? "" : "/{slot}"}` as const;
  }

  private pathOf({ label, localDate, slot }: Target) {
    return { ...this.path, label, date: localDate, slot };
  }
}

/**
 * A retry says when the call was made, so that it can't replace a later answer. The first try leaves the time to
 * Daybell, whose clock isn't this one in a test.
 */
function givenNow<Fields extends { givenAt?: string }>(fields: Fields): Fields {
  return { ...fields, givenAt: fields.givenAt ?? new Date().toISOString() };
}
