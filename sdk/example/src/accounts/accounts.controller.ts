import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put, UseGuards } from "@nestjs/common";
import type { Account } from "./accounts.repository";
import { AccountsService } from "./accounts.service";
import { CurrentAccount, SessionGuard } from "./session.guard";
import { SignUpDto } from "./sign-up.dto";

@Controller()
export class AccountsController {
  constructor(private readonly accounts: AccountsService) {}

  @Post("accounts")
  async signUp(@Body() body: SignUpDto) {
    const { id, session } = await this.accounts.signUp(body);
    return { id, session };
  }

  /** The app gives the date, as it is the user's own and not the server's. */
  @Put("me/lunches/:date")
  @UseGuards(SessionGuard)
  @HttpCode(204)
  logLunch(@CurrentAccount() account: Account, @Param("date") date: string) {
    return this.accounts.logLunch(account.id, date);
  }

  @Get("me/check-ins")
  @UseGuards(SessionGuard)
  listCheckIns(@CurrentAccount() account: Account) {
    return [...account.checkIns.values()];
  }

  @Delete("me")
  @UseGuards(SessionGuard)
  @HttpCode(204)
  delete(@CurrentAccount() account: Account) {
    return this.accounts.delete(account.id);
  }
}
