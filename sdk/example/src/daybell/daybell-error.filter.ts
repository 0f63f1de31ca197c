import { type ArgumentsHost, BadRequestException, Catch } from "@nestjs/common";
import { BaseExceptionFilter } from "@nestjs/core";
import { ApiError, DaybellError, InvalidCallError, InvalidEventError } from "daybell-sdk";

/** A value that Daybell refuses is the caller's mistake. Nest logs any other failure, and answers 500. */
@Catch(DaybellError)
export class DaybellErrorFilter extends BaseExceptionFilter {
  override catch(error: DaybellError, host: ArgumentsHost) {
    if (error instanceof ApiError && error.status === 422) {
      super.catch(new BadRequestException(error.errors.map((cause) => cause.detail)), host);
    } else if (error instanceof InvalidCallError || error instanceof InvalidEventError) {
      super.catch(new BadRequestException([error.message]), host);
    } else {
      super.catch(error, host);
    }
  }
}
