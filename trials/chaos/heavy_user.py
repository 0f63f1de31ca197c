"""One user at the API's limits, with three days of history, a daily cap, a fresh edit, and costly date rules.

Every reminder follows up, and escalates to five caregivers.
"""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from http import HTTPStatus
from itertools import cycle
from typing import Any

from daybell.adapters.mongo.documents import to_document
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore
from daybell.domain.batching import batched
from daybell.domain.follow_ups.watch import Watch, queue_for_watches, rules_of, watch_id
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import TEST_LABEL, Message, Status, message_id
from daybell.domain.time.schedule import DAY, Schedule
from daybell.domain.time.schedule_checks import MAX_TIMES_PER_DAY
from daybell.domain.time.zones import to_wall
from daybell.domain.users.caregiver import MAX_CAREGIVERS, Caregiver
from daybell.domain.users.device import MAX_ACTIVE_DEVICES
from daybell.domain.users.reminder import FollowUp, Reminder
from daybell.domain.users.user import MAX_REMINDERS, User
from daybell.local.aws import gateway
from daybell.stages.enqueue import enqueue_watches
from daybell.stages.invocation import Services
from trials.lab import LabError
from trials.population import ZONES, Daily, Person, store
from trials.traffic import CATEGORIES
from trials.verdict.keys import Due, PushKey

STEPS_BEFORE_THE_BURST = timedelta(seconds=6)
"""An occurrence's follow-ups end when the next one rings, and a user's 500 pushes are spread over five seconds."""

_NUMBER = 1_000_000 * len(ZONES) + ZONES.index("Africa/Lagos")
_ZONE_WITH_THE_SAME_TIME = "Africa/Kinshasa"
_TEST_EVERY = timedelta(milliseconds=100)
_FIRST_STEP = timedelta(minutes=5)
_FOLLOW_UP = FollowUp(every_minutes=_FIRST_STEP // timedelta(minutes=1), times=1)
_HISTORY = 3 * DAY
_SLOT_EVERY = DAY / MAX_TIMES_PER_DAY

_EVERY_DAY = (
    "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;BYSETPOS=1,2,3,4,5,6,7",
    "FREQ=YEARLY;BYDAY=1MO,MO,TU,WE,TH,FR,SA,SU",
    "FREQ=MONTHLY;BYDAY=-1MO,MO,TU,WE,TH,FR,SA,SU",
)
"""Costly ways to say "every day", which is what the verdict expects."""


class HeavyUser:
    """All of their reminders ring at `burst_at`, which must be within five minutes, and every half hour after.

    Just before that, the previous occurrence of each is followed up and escalated.
    """

    def __init__(self, services: Services, burst_at: datetime) -> None:
        self._services = services
        reminders = tuple(
            Daily(f"heavy-{number}", category, burst_at, None, MAX_TIMES_PER_DAY, _FOLLOW_UP, _FIRST_STEP)
            for number, category in zip(range(MAX_REMINDERS), cycle(CATEGORIES))
        )
        self.person = Person(_NUMBER, reminders, MAX_ACTIVE_DEVICES)
        self.caregivers = [
            Person(_NUMBER + 1 + each, (), MAX_ACTIVE_DEVICES) for each in range(MAX_CAREGIVERS)
        ]
        self._last_rang_at = burst_at - STEPS_BEFORE_THE_BURST - _FIRST_STEP
        earlier = (burst_at - number * _SLOT_EVERY for number in range(2, _HISTORY // _SLOT_EVERY + 1))
        self._rang_at = [self._last_rang_at, *earlier]

    def store(self) -> None:
        """The cap is the highest there is, and the edit moves no reminder, so every push is still wanted."""
        db = self._services.db
        store(self._services, [self.person, *self.caregivers])
        caregivers = tuple(Caregiver(caregiver_id=each.id, name="Mum") for each in self.caregivers)
        user = self._read()
        reminders = tuple(
            each.model_copy(update={"schedule": self._schedule(number)})
            for number, each in enumerate(user.reminders)
        )
        user = user.model_copy(update={"reminders": reminders, "caregivers": caregivers})
        if not db.users.save([user], self._services.clock.now()):
            raise LabError("the heavy user was changed while being stored")
        edit = {"dailyCap": MAX_REMINDERS * MAX_TIMES_PER_DAY, "timezone": _ZONE_WITH_THE_SAME_TIME}
        if (status := self._call("PATCH", "", edit).status) != HTTPStatus.OK:
            raise LabError(f"the heavy user's edit got a {status}")
        self._store_history(self._read())

    def send_tests(self, until: datetime) -> dict[PushKey, Due]:
        """Calls `POST /test` ten times a second, and returns the pushes that the API promised."""
        clock, promised = self._services.clock, {}
        tokens = {f"phone-{number}": token for number, token in enumerate(self.person.tokens)}
        while (now := clock.now()) < until:
            answer = self._call("POST", "/test")
            for item in answer.body["items"] if answer.status == HTTPStatus.OK else ():
                promised[PushKey(tokens[item["deviceId"]], TEST_LABEL, item["id"], item["kind"])] = Due(now)
            clock.sleep_until(now + _TEST_EVERY)
        return promised

    def _call(self, method: str, path: str, body: Any = None) -> gateway.ApiResponse:
        return gateway.call(self._services, method, f"/v1/me{path}", body, user=self.person.id)

    def _read(self) -> User:
        [user] = self._services.db.users.get_many([self.person.id]).records
        return user

    def _schedule(self, number: int) -> Schedule:
        """Each starts on a date of its own, so that no two share a cached expansion of their rule."""
        times = {self._name(instant)[1] for instant in self._rang_at[:MAX_TIMES_PER_DAY]}
        start = self._rang_at[-1].date() - (1 + number) * DAY
        return Schedule(
            times=tuple(sorted(times)), rrule=_EVERY_DAY[number % len(_EVERY_DAY)], start_date=start
        )

    def _name(self, instant: datetime) -> tuple[date, str]:
        wall = to_wall(instant, self.person.zone)
        return wall.date(), f"{wall:%H:%M:%S}"

    def _store_history(self, user: User) -> None:
        db = self._services.db
        past = [
            (self._watch(user, each, instant), each) for each in user.reminders for instant in self._rang_at
        ]
        messages = (message for watch, reminder in past for message in self._messages(watch, reminder))
        for some in batched(messages, 2000):
            db.collection(MessageStore.NAME).insert_many(some)
        counted = sorted(watch.occurrence.key() for watch, reminder in past if reminder.category != "safety")
        db.collection(UserStore.NAME).update_one({"_id": user.id}, {"$set": {"ledger.counted": counted}})
        watches = db.watches.insert([watch for watch, _ in past])
        enqueue_watches(self._services.start_invocation(timedelta(minutes=1)), watches)

    def _watch(self, user: User, reminder: Reminder, instant: datetime) -> Watch:
        """Only the latest occurrence's is still open."""
        occurrence, step_at = reminder.occurrence(*self._name(instant)), instant + _FIRST_STEP
        watch = Watch(
            id=watch_id(user.id, occurrence),
            user_id=user.id,
            label=reminder.label,
            local_date=occurrence.local_date,
            slot=occurrence.slot,
            scheduled_at=instant,
            queue=queue_for_watches(reminder, self._services.catalog),
            rules=rules_of(reminder, user.zone_of(reminder)),
        )
        over = {"counts_from": instant, "follow_ups_end": instant + _SLOT_EVERY, "spared_at": step_at}
        return watch.model_copy(update={"wake_at": step_at} if instant == self._last_rang_at else over)

    def _messages(self, watch: Watch, reminder: Reminder) -> Iterator[dict[str, Any]]:
        message = Message(
            id="",
            user_id=watch.user_id,
            device_id="",
            label=watch.label,
            local_date=watch.local_date,
            slot=watch.slot,
            kind=Kind.REMINDER,
            snooze_count=0,
            category=reminder.category,
            queue=self._services.catalog.category(reminder.category).queue,
            timezone=self.person.zone,
            scheduled_at=watch.scheduled_at,
            status=Status.SUCCESS,
            attempts=1,
            sent_at=watch.scheduled_at,
            receipt="ok",
        )
        document = to_document(message)
        for device_id in (f"phone-{device}" for device in range(self.person.devices)):
            yield document | {
                "_id": message_id(watch.user_id, device_id, watch.occurrence),
                "deviceId": device_id,
            }
