import { Body, Controller, HttpCode, Post, UseGuards } from "@nestjs/common";
import { parseEvent } from "daybell-sdk";
import { AccountsService } from "../accounts/accounts.service";
import { EventsKeyGuard } from "./events-key.guard";

/** The target of an EventBridge API destination. */
@Controller("daybell-events")
@UseGuards(EventsKeyGuard)
export class EventsController {
  constructor(private readonly accounts: AccountsService) {}

  @Post()
  @HttpCode(204)
  receive(@Body() envelope: unknown) {
    const event = parseEvent(envelope);
    if (event.type === "occurrence.unanswered") this.accounts.noteUnanswered(event);
  }
}
