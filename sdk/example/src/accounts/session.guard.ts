import {
  type CanActivate,
  createParamDecorator,
  type ExecutionContext,
  Injectable,
  UnauthorizedException,
} from "@nestjs/common";
import { AccountsRepository } from "./accounts.repository";

/** Stands in for your login. Your backend can reach any user in Daybell, so take the id from the session. */
@Injectable()
export class SessionGuard implements CanActivate {
  constructor(private readonly accounts: AccountsRepository) {}

  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest();
    request.account = this.accounts.bySession(request.headers.authorization?.replace("Bearer ", ""));
    if (!request.account) throw new UnauthorizedException();
    return true;
  }
}

export const CurrentAccount = createParamDecorator((_, context) => context.switchToHttp().getRequest().account);
