"""The `daybell` command. It is installed with the package, but left out of the Lambda layer."""
