"""Chooses what a push says: its own text, or a wording of a template. Nothing is stored for that choice."""

import hashlib
from datetime import datetime

from daybell.domain.catalog import (
    DISCREET_ALL_CLEAR_TEMPLATE,
    DISCREET_CAREGIVER_TEMPLATE,
    DISCREET_STALE_ALARMS_TEMPLATE,
    STALE_ALARMS_TEMPLATE,
)
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message
from daybell.domain.rules.preferences import Preferences
from daybell.domain.templates import Text
from daybell.domain.time.places import place_in
from daybell.domain.users.content import Content
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.today_vars import holding

_WITHOUT_A_NAME = {Kind.ESCALATION: DISCREET_CAREGIVER_TEMPLATE, Kind.ALL_CLEAR: DISCREET_ALL_CLEAR_TEMPLATE}


def choose_text(
    message: Message,
    content: Content,
    preferences: Preferences,
    device: Device,
    now: datetime,
    *,
    all_discreet: bool,
) -> Text:
    """The category's discreet text replaces that of a discreet user, and a template that no longer exists.

    It never gets the reminder's dose, or its variables, which may name a drug. If every push is discreet, it gets no
    variables at all.
    """
    user, catalog, template = preferences.user, preferences.catalog, content.template
    if RULES[message.kind].is_silent:
        return Text(None, None)
    if message.kind is Kind.ALARMS_STALE:
        return text_of_a_warning(preferences, device, all_discreet=all_discreet)
    # guard: discreet
    is_discreet = user.discreet or bool(template and template not in catalog.templates)
    if RULES[message.kind].is_for_a_caregiver:
        is_discreet = False  # It tells nothing but a name and a time.
    if all_discreet and message.kind in _WITHOUT_A_NAME:
        template = _WITHOUT_A_NAME[message.kind]
    elif all_discreet or is_discreet:
        template = catalog.category(content.category).discreet
    dose = None
    if isinstance(content, Reminder) and content.dose and not (all_discreet or is_discreet):
        dose = content.dose_on(message.local_date, message.slot)
    if template is None:
        return Text(content.title, content.body).led_by(dose)
    locale, translation = catalog.translation(template, user.locale_on(device))
    turn = turn_of(message, content) if len(translation.wordings) > 1 else 0
    today = holding(user.today_vars, user.timezone, now)
    variables = (
        user.variables | (today.variables if today else {}) | ({} if is_discreet else content.variables)
    )
    text = translation.render(template, locale, turn, {} if all_discreet else variables, dose)
    return text._replace(is_discreet=True) if all_discreet or is_discreet else text


def text_of_a_warning(preferences: Preferences, device: Device, *, all_discreet: bool) -> Text:
    """It tells of stale alarms. Its body is also the first line of a dose whose stale alarm may have rung."""
    template = (
        DISCREET_STALE_ALARMS_TEMPLATE if all_discreet or preferences.user.discreet else STALE_ALARMS_TEMPLATE
    )
    locale, translation = preferences.catalog.translation(template, preferences.user.locale_on(device))
    return translation.render(template, locale, 0, {}, None)


def turn_of(message: Message, content: Content) -> int:
    """Returns a number that chooses the wording, and is the same on every device and in every retry.

    Each user starts at another wording, and each occurrence takes the next. Its snoozes and follow-ups keep it, so
    that an occurrence has one wording. A notification's follows from its id, and a test's or an alert's is random.
    """
    start = hashlib.blake2b(f"{message.user_id}/{message.label}".encode(), digest_size=8).digest()
    if isinstance(content, Reminder):
        place = place_in(content.schedule, message.local_date, message.slot)
    else:
        place = 0 if message.kind is Kind.NOTIFICATION else message.number
    return int.from_bytes(start) + place
