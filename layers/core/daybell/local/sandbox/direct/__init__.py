"""Stand-ins for APNs and FCM: real HTTP/2 servers on loopback that can be told to fail."""

from daybell.local.sandbox.direct.apns import ApnsSandbox
from daybell.local.sandbox.direct.faults import DirectFault
from daybell.local.sandbox.direct.fcm import FcmSandbox
from daybell.local.sandbox.direct.oauth import OAuthSandbox
from daybell.local.sandbox.direct.records import DirectAnswered, DirectPush
from daybell.local.sandbox.direct.service import DirectSandbox
from daybell.local.sandbox.direct.tls import loopback_tls

__all__ = [
    "ApnsSandbox",
    "DirectAnswered",
    "DirectFault",
    "DirectPush",
    "DirectSandbox",
    "FcmSandbox",
    "OAuthSandbox",
    "loopback_tls",
]
