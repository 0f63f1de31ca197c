import { Module } from "@nestjs/common";
import { ConfigService } from "@nestjs/config";
import { APP_FILTER } from "@nestjs/core";
import { Daybell } from "daybell-sdk";
import { DaybellErrorFilter } from "./daybell-error.filter";

/** Provides the one client that the app shares. On AWS it signs with the credentials of the app's role. */
@Module({
  providers: [
    {
      provide: Daybell,
      inject: [ConfigService],
      useFactory: (config: ConfigService) => new Daybell({ baseUrl: config.getOrThrow("DAYBELL_URL") }),
    },
    { provide: APP_FILTER, useClass: DaybellErrorFilter },
  ],
  exports: [Daybell],
})
export class DaybellModule {}
