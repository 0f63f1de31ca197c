import { createHash, timingSafeEqual } from "node:crypto";
import { type CanActivate, type ExecutionContext, Injectable, UnauthorizedException } from "@nestjs/common";
import { ConfigService } from "@nestjs/config";
import type { Request } from "express";

const MIN_KEY_LENGTH = 32;

/** Admits only a request with the API key of EventBridge's connection. Without a key, the app doesn't start. */
@Injectable()
export class EventsKeyGuard implements CanActivate {
  private readonly expected: Buffer;

  constructor(config: ConfigService) {
    const key = config.get<string>("DAYBELL_EVENTS_KEY", "");
    if (key.length < MIN_KEY_LENGTH) throw new Error(`DAYBELL_EVENTS_KEY needs at least ${MIN_KEY_LENGTH} characters`);
    this.expected = digest(key);
  }

  canActivate(context: ExecutionContext): boolean {
    const given = context.switchToHttp().getRequest<Request>().header("x-api-key") ?? "";
    if (!timingSafeEqual(digest(given), this.expected)) throw new UnauthorizedException();
    return true;
  }
}

/** `timingSafeEqual` needs two values of one length. */
function digest(key: string): Buffer {
  return createHash("sha256").update(key).digest();
}
