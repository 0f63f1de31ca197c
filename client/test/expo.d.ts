// What `expo` has beyond expo-modules-core, which is installed in its place here. See package.json.
import type { ComponentType } from "react";

declare module "expo" {
  export function isRunningInExpoGo(): boolean;
  export function registerRootComponent(component: ComponentType): void;
}
