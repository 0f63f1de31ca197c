"""The stand-in phone, and what the client's tests add to it."""

from trials.phones.stand_in import CLIENT, DONE, SNOOZE, TAP, Phone, Push, ThrownError, running_phones

__all__ = ["CLIENT", "DONE", "SNOOZE", "TAP", "Phone", "Push", "ThrownError", "running_phones"]


def as_date(text):
    """A parameter that reaches the app as a JavaScript `Date`."""
    return {"$date": text}


def accepted_for(phone, expo, apns=None, fcm=None):
    """Returns the pushes that these sandboxes have accepted for the phone."""
    expo_token, native_token = phone.token, phone["nativeToken"]
    return [
        *(Push.accepted("expo", each.push, {}) for each in expo.accepted if each.push["to"] == expo_token),
        *(
            Push.accepted(provider, each.payload, each.headers)
            for provider, box in (("apns", apns), ("fcm", fcm))
            for each in (box.accepted if box else ())
            if each.token == native_token
        ),
    ]
