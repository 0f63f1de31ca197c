import { AppState } from "react-native";

/** A call of `start` is no proof of this, since iOS renders the whole app when it launches it for a push or a task. */
export const isInFront = () => AppState.currentState !== "background";
