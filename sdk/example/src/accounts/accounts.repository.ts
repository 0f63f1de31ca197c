import { Injectable } from "@nestjs/common";

export interface Account {
  /** It is the user's id in Daybell too. */
  id: string;
  session: string;
  /** The lunches that a coach should ask about, each under the id of the event that reported it. */
  checkIns: Map<string, { date: string }>;
}

/** Stands in for your database, and forgets everything at a restart. */
@Injectable()
export class AccountsRepository {
  private readonly accounts = new Map<string, Account>();

  add(account: Account): void {
    this.accounts.set(account.id, account);
  }

  byId(id: string): Account | undefined {
    return this.accounts.get(id);
  }

  bySession(session: string): Account | undefined {
    return [...this.accounts.values()].find((account) => account.session === session);
  }

  remove(id: string): void {
    this.accounts.delete(id);
  }
}
