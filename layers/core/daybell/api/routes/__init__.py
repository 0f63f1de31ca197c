"""One router for each resource. All but `health` and the operators' are served under both prefixes."""
