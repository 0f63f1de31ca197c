import { Module, ValidationPipe } from "@nestjs/common";
import { ConfigModule } from "@nestjs/config";
import { APP_PIPE } from "@nestjs/core";
import { AccountsModule } from "./accounts/accounts.module";
import { EventsModule } from "./events/events.module";

@Module({
  imports: [ConfigModule.forRoot({ isGlobal: true }), AccountsModule, EventsModule],
  providers: [{ provide: APP_PIPE, useValue: new ValidationPipe({ whitelist: true }) }],
})
export class AppModule {}
