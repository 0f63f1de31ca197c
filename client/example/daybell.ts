import { Daybell, type Session } from "daybell-client";

// `daybell dev` takes "dev:<userId>" for a token. A real app returns its identity provider's user and JWT.
const session: Session = { userId: "u1", accessToken: "dev:u1" };

export const daybell = new Daybell({
  baseUrl: "http://127.0.0.1:8787",
  getSession: () => session,
  buttons: { openApp: false },
});
