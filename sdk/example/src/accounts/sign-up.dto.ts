import { IsString } from "class-validator";

/** Daybell checks the values, and says what is wrong with one. */
export class SignUpDto {
  @IsString()
  timezone!: string;

  @IsString()
  deviceId!: string;

  @IsString()
  pushToken!: string;
}
