import { registerRootComponent } from "expo";

import App from "./App";
import "./backgroundTask";

registerRootComponent(App);
