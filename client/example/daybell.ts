import { Daybell, PatientAnswerError, type Session } from "daybell-client";
import { Linking } from "react-native";

import { setAppState } from "./appState";

// `daybell dev` takes "dev:<userId>" for a token. A real app returns its identity provider's user and JWT.
const session: Session = { userId: "u1", accessToken: "dev:u1" };

export const daybell = new Daybell({
  baseUrl: "http://127.0.0.1:8787",
  getSession: () => session,
  alarms: true,
  buttons: { openApp: false },
  async onOpen({ patientId, url }) {
    if (patientId) setAppState({ tab: "Care", patientId });
    else if (url) await Linking.openURL(url);
  },
  onError(error) {
    if (error instanceof PatientAnswerError) setAppState({ dropped: error.target });
    else console.warn(error);
  },
});
