"""Runs the whole pipeline on this machine in real time, for `daybell dev` and `daybell demo`."""

from daybell.local.dev.stack import DevStack

__all__ = ["DevStack"]
