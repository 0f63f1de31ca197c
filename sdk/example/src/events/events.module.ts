import { Module } from "@nestjs/common";
import { AccountsModule } from "../accounts/accounts.module";
import { EventsController } from "./events.controller";

@Module({ imports: [AccountsModule], controllers: [EventsController] })
export class EventsModule {}
