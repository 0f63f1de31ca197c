"""Made-up users, stored in bulk. The pushes to expect for them are computed here, independently of Daybell."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from daybell.adapters.mongo.devices import DeviceStore, device_key
from daybell.adapters.mongo.documents import to_document
from daybell.domain.batching import batched
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.time.schedule import Schedule
from daybell.domain.time.zones import to_wall
from daybell.domain.users.caregiver import Caregiver, Right
from daybell.domain.users.device import Login, NativeToken
from daybell.domain.users.reminder import FollowUp, Reminder
from daybell.domain.users.user import User
from daybell.local.aws import gateway
from daybell.local.sandbox import Accepted
from daybell.operations.defaults import put_default
from daybell.settings import TIMEOUTS
from daybell.stages.invocation import Services
from trials.lab import LabError

ZONES = ("America/New_York", "Europe/Madrid", "Asia/Kathmandu", "Australia/Lord_Howe", "Africa/Lagos")
TEXT = {"title": "Lunch time 🥗", "body": "Log your lunch while you still remember it."}
URL = "myapp://meals/lunch"


class Daily(NamedTuple):
    """A daily reminder, described by the instant at which it next rings."""

    label: str
    category: str
    instant: datetime
    template: str | None = None
    slots: int = 1
    """How many times a day it rings, evenly spaced."""
    follow_up: FollowUp | None = None
    escalate_after: timedelta | None = None
    group: str | None = None
    dose: str | None = None

    @property
    def interval(self) -> timedelta:
        return timedelta(days=1) / self.slots


class Person(NamedTuple):
    number: int
    reminders: tuple[Daily, ...]
    devices: int = 1
    caregiver_id: str | None = None
    has_native_token: bool = False
    has_expo_token: bool = True
    daily_cap: int | None = None
    caregiver_answers: bool = False

    @property
    def id(self) -> str:
        return f"user-{self.number:07}"

    @property
    def zone(self) -> str:
        return ZONES[self.number % len(ZONES)]

    @property
    def direct_provider(self) -> Literal["apns", "fcm"]:
        return "fcm" if self.number % 2 else "apns"

    @property
    def tokens(self) -> list[str]:
        """Expo's. They also name the devices that have only a native token."""
        return [f"ExponentPushToken[{self.number:020}-{device}]" for device in range(self.devices)]


Key = tuple[str, str]
"""A token and a label, which together identify one occurrence on one device."""


def to_native(token: str) -> str:
    return token.encode().hex()


def from_native(native_token: str) -> str:
    return bytes.fromhex(native_token).decode()


def key_of(accepted: Accepted) -> Key:
    return accepted.push["to"], accepted.push["data"]["daybell"]["label"]


def labels_of(accepted: Accepted) -> list[str]:
    """Returns the reminders that a push is for. A group's is for several."""
    about = accepted.push["data"]["daybell"]
    return list(about.get("labels") or [about["label"]])


def expected(people: Iterable[Person]) -> dict[Key, Daily]:
    return {
        (token, daily.label): daily
        for person in people
        for token in person.tokens
        for daily in person.reminders
    }


def store(services: Services, people: Iterable[Person], *, planned: bool = False) -> None:
    """Writes the people and their devices straight to the database.

    With `planned`, each user's cursor is set to their first reminder, where an earlier run of the creator would
    have left it.
    """
    now = services.clock.now()
    for group in batched(people, 2000):
        devices = [device for person in group for device in _devices(person, now)]
        services.db.collection(DeviceStore.NAME).insert_many(devices)
        cursors = {person.id: next((each.instant for each in person.reminders), None) for person in group}
        users = [_user(person, now) for person in group]
        services.db.users.save(users, services.clock.now(), cursors if planned else None)


def store_default(services: Services, daily: Daily) -> None:
    """Gives everyone this reminder. It is pinned to one zone, so that all are due at its instant."""
    reminder = _reminder(daily, ZONES[0], services.clock.now()).model_copy(update={"timezone": ZONES[0]})
    put_default(services.start_invocation(TIMEOUTS["api"]), reminder, tag=None, from_=None)


def as_operator(services: Services, method: str, path: str, body: object = None) -> None:
    answer = gateway.call(services, method, f"/v1/admin{path}", body)
    if answer.status not in (200, 204):
        raise LabError(f"{method} {path} answered {answer.status}: {answer.body}")


def _devices(person: Person, now: datetime) -> Iterator[dict[str, object]]:
    for number, token in enumerate(person.tokens):
        platform = ("ios", "android")[person.number % 2]
        native = NativeToken(provider=person.direct_provider, token=to_native(token))
        login = Login(
            user_id=person.id,
            device_id=f"phone-{number}",
            token=token if person.has_expo_token else None,
            native=native if person.has_native_token else None,
            platform=platform,
        )
        yield to_document(login.to_device(None, now)) | {"_id": device_key(login.user_id, login.device_id)}


def _user(person: Person, now: datetime) -> User:
    reminders = tuple(_reminder(daily, person.zone, now) for daily in person.reminders)
    can = (Right.ANSWER,) if person.caregiver_answers else ()
    caregivers = (
        (Caregiver(caregiver_id=person.caregiver_id, name="Mum", can=can),) if person.caregiver_id else None
    )
    return User(
        id=person.id,
        timezone=person.zone,
        locale="en",
        locale_chosen=True,
        reminders=reminders,
        caregivers=caregivers,
        daily_cap=person.daily_cap,
    )


def _reminder(daily: Daily, zone: str, now: datetime) -> Reminder:
    """Builds a daily reminder whose time includes seconds, so that no run has to wait for a whole minute.

    The API wouldn't accept this: it allows seconds only in a one-off `at`.
    """
    instants = (daily.instant + number * daily.interval for number in range(daily.slots))
    return Reminder(
        label=daily.label,
        category=daily.category,
        schedule=Schedule(times=tuple(sorted(f"{to_wall(instant, zone):%H:%M:%S}" for instant in instants))),
        title=None if daily.template else TEXT["title"],
        body=None if daily.template else TEXT["body"],
        template=daily.template,
        url=URL,
        follow_up=daily.follow_up,
        escalate_after_minutes=daily.escalate_after // timedelta(minutes=1) if daily.escalate_after else None,
        group=daily.group,
        dose=daily.dose,
        state=ReminderState(since=now),
    )
