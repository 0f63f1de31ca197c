"""A stand-in for Expo's push service: a real HTTP server on loopback that can be told to fail."""

from daybell.local.sandbox.faults import Fault
from daybell.local.sandbox.records import Accepted, Answered
from daybell.local.sandbox.service import Sandbox

__all__ = ["Accepted", "Answered", "Fault", "Sandbox"]
