import { randomUUID } from "node:crypto";
import { Injectable } from "@nestjs/common";
import { Daybell, type EventOf, type ReminderInput } from "daybell-sdk";
import { type Account, AccountsRepository } from "./accounts.repository";
import type { SignUpDto } from "./sign-up.dto";

const LUNCH = "lunch";
const LUNCH_REMINDER: ReminderInput = {
  category: "meal",
  title: "Time to log your lunch",
  schedule: { times: ["12:30"] },
  escalateAfterMinutes: 120,
};

@Injectable()
export class AccountsService {
  constructor(
    private readonly daybell: Daybell,
    private readonly accounts: AccountsRepository,
  ) {}

  async signUp({ timezone, deviceId, pushToken }: SignUpDto): Promise<Account> {
    const account: Account = { id: randomUUID(), session: randomUUID(), checkIns: new Map() };
    try {
      await this.daybell.createUser(account.id, { timezone });
      await this.daybell.putReminder(account.id, LUNCH, LUNCH_REMINDER);
      await this.daybell.putDevice(account.id, deviceId, { token: pushToken });
    } catch (error) {
      await this.daybell.eraseUser(account.id); // Otherwise Daybell would keep a user who has no account.
      throw error;
    }
    this.accounts.add(account);
    return account;
  }

  /** If lunch hasn't rung yet on that date, it won't. */
  async logLunch(id: string, localDate: string): Promise<void> {
    await this.daybell.markDone(id, { label: LUNCH, localDate });
  }

  /** A repeat of the event has the same id, so it adds nothing. In a database, make that id a unique key. */
  noteUnanswered(event: EventOf<"occurrence.unanswered">): void {
    if (event.label !== LUNCH) return;
    // An event can arrive after its account was deleted.
    this.accounts.byId(event.userId)?.checkIns.set(event.id, { date: event.localDate });
  }

  /** Daybell goes first. If that fails, the account is still there and the user can try again. */
  async delete(id: string): Promise<void> {
    await this.daybell.eraseUser(id);
    this.accounts.remove(id);
  }
}
