"""The `daybell` command. In the wheel, never in the layer."""
