"""One read of everything that a group of messages depends on, from which each is decided.

It stores nothing itself. To find all of a group's follow-ups, it may have their watches reviewed first.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from daybell.adapters.mongo.devices import device_key
from daybell.adapters.mongo.notification_requests import request_key
from daybell.domain.alarms.alarm import Alarm, alarm_time
from daybell.domain.alarms.caution import with_caution
from daybell.domain.alarms.ringing import held_alarm
from daybell.domain.messages.broadcast_requests import request_of
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message, Status
from daybell.domain.rules.operator_pauses import OperatorPauses
from daybell.domain.rules.preferences import Preferences
from daybell.domain.sending.decision import Decision, Send, decide
from daybell.domain.sending.grouping import Gathering, gathering_of, in_place_of, joined
from daybell.domain.sending.notification import Push
from daybell.domain.sending.origins import NO_ORIGIN, Origin, content_of, own_watch_id
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import RECENT, Reminder
from daybell.domain.users.send_state import SendState
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.stages.recent_messages import read_recent_for
from daybell.stages.send.gathering import by_gathering, read_absent, read_on_screen, read_rings
from daybell.stages.templates import catalog_for

_NOTHING_PAUSED = OperatorPauses()


class Snapshot:
    def __init__(self, invocation: Invocation, messages: Sequence[Message]) -> None:
        db = invocation.db
        self._invocation = invocation
        self._operator_pauses = db.operator_pauses.get()
        alerts = db.messages.in_any_status(
            {each.alert_id: each.user_id for each in messages if each.alert_id}
        )
        self._alerts = {each.id: each for each in alerts}
        watches = _watches_of([*messages, *alerts])
        self._watches = db.watches.get_many(watches, watches.values())
        self._requests = db.notifications.get_many(
            (m.user_id, m.label) for m in messages if m.kind is Kind.NOTIFICATION and not m.is_of_a_broadcast
        )
        self._users = db.users.get_many(
            {m.user_id for m in messages} | {w.user_id for w in self._watches.records}
        )
        self._grouped_users = {each.id: each for each in self._users.records if each.groups}
        absent = read_absent(invocation, messages, self._grouped_users) if self._grouped_users else []
        self.messages = messages = [*messages, *(each for each in absent if each.status is Status.PENDING)]
        """Those to decide: the given ones, and those of their groups' other members."""
        self.others = [each for each in absent if each.status is not Status.PENDING]
        if more := _watches_of(absent):
            watches |= more
            self._watches = db.watches.get_many(watches, watches.values())
        self._devices = db.devices.get_many((message.user_id, message.device_id) for message in messages)
        self._rings = read_rings(invocation, [each for each in messages if each.follows_an_alarm])
        self._recent = read_recent_for(invocation, self._users.records, messages)
        self._catalog = catalog_for(
            invocation, {name for each in messages if (name := self._template_of(each))}
        )
        self.send_states: dict[str, SendState] = {}
        """Those that the decisions so far have changed, by user id."""

    def decide(self, stored: Message, now: datetime) -> Decision | None:
        """Returns None if the user has been erased. Raises CorruptError if a record that it needs is damaged."""
        if (user := self._users.get(stored.user_id)) is None or not user.owns(stored.scheduled_at):
            return None
        decision = decide(
            stored,
            Preferences(user, self._catalog),
            self._recent[user.id],
            self._devices.get(device_key(user.id, stored.device_id)),
            self._operator_pauses,
            now,
            self._origin_of(stored, user),
            self._invocation.direct,
            all_discreet=self._invocation.settings.discreet,
        )
        if isinstance(decision, Send) and decision.send_state is not user.send_state:
            # The user's next message in this group must see it.
            self.send_states[user.id] = decision.send_state
            self._users.by_id[user.id] = user.model_copy(update={"send_state": decision.send_state})
        return decision

    def held_alarms(self, now: datetime) -> list[Alarm]:
        """Returns those that are due, and that their devices have armed as they should be.

        They have rung whether or not an operator has paused sending.
        """
        if not (armed := [each for each in self._devices.records if each.alarms]):
            return []
        ids = {each.id for device in armed if device.alarms for each in device.alarms.past(now)}
        ringing = {(each.user_id, each.device_id) for each in self.messages if each.id in ids}
        pushes = [
            push
            for each in self.messages
            if (each.user_id, each.device_id) in ringing and (push := self._as_an_alarm(each, now))
        ]
        all_discreet = self._invocation.settings.discreet
        held = (
            held_alarm(each, self._preferences_of(each), all_discreet=all_discreet)
            for each in self._joined(pushes, now)
        )
        return list(filter(None, held))

    def as_sent(self, pushes: list[Push], now: datetime) -> list[Push]:
        """Joins those of groups, and adds the line that a dose needs after a stale alarm."""
        pushes, all_discreet = self._joined(pushes, now), self._invocation.settings.discreet
        users = (
            self._users.by_id[each.message.user_id] for each in pushes if not each.message.is_of_a_broadcast
        )
        if not (armed := {user.id for user in users if user.has_alarms(now - RECENT)}):
            return pushes
        devices = self._invocation.db.devices.to_ring(armed)
        return [
            with_caution(
                each,
                self._preferences_of(each),
                now,
                devices.of(each.device.user_id),
                all_discreet=all_discreet,
            )
            for each in pushes
        ]

    def warned_devices(self) -> list[Device]:
        """Returns those that one of the messages warns of stale alarms."""
        return list(filter(None, (self._device_of(m) for m in self.messages if m.kind is Kind.ALARMS_STALE)))

    def reminder_of(self, message: Message) -> Reminder:
        return self._users.by_id[message.user_id].reminder(message.label)

    def gathering_of(self, message: Message) -> Gathering | None:
        user = self._grouped_users.get(message.user_id)
        return gathering_of(message, user) if user else None

    def _as_an_alarm(self, stored: Message, now: datetime) -> Push | None:
        if stored.kind not in (Kind.REMINDER, Kind.SNOOZE) or stored.status is not Status.PENDING:
            return None
        if alarm_time(stored) <= now:  # A held dose's alarm can ring up to a minute before its push is due.
            now = max(now, stored.scheduled_at)
        # Deciding it as a push meets the same error, and puts off only that message.
        with suppress(Exception):
            user = self._users.by_id[stored.user_id]
            decision = decide(
                stored.model_copy(update={"retry_at": None}),
                Preferences(user, self._catalog),
                self._recent[user.id],
                self._device_of(stored),
                _NOTHING_PAUSED,
                now,
                all_discreet=self._invocation.settings.discreet,
                as_an_alarm=True,
            )
            return decision.push if isinstance(decision, Send) else None
        return None

    def _device_of(self, message: Message) -> Device | None:
        return self._devices.by_id.get(device_key(message.user_id, message.device_id))

    def _preferences_of(self, push: Push) -> Preferences:
        return Preferences(self._users.by_id[push.message.user_id], self._catalog)

    def _joined(self, pushes: list[Push], now: datetime) -> list[Push]:
        """Makes one push of each group's."""
        if not (users := self._grouped_users):
            return pushes
        by_id = {push.message.id: push for push in pushes}
        messages = [push.message for push in pushes if push.message.user_id in users]
        rung = by_gathering((each for each in self.others if each.has_rung), users)
        on_screen = read_on_screen(self._invocation, messages)
        found = [
            push
            for gathering, own in by_gathering(messages, users).items()
            for push in joined(
                gathering, [by_id.pop(each.id) for each in own], rung.get(gathering, ()), on_screen
            )
        ]
        return [
            in_place_of(push, earlier, Preferences(users[earlier.user_id], self._catalog), now)
            if (earlier := on_screen.get(push.message.id)) and earlier.group
            else push
            for push in (*found, *by_id.values())
        ]

    def _template_of(self, stored: Message) -> str | None:
        # Deciding the message meets the same error, and puts off only that message.
        with suppress(Exception):
            if user := self._users.get(stored.user_id):
                content = content_of(stored, user, self._origin_of(stored, user))
                return content.template if content else None
        return None

    def _origin_of(self, stored: Message, user: User) -> Origin:
        if stored.is_of_a_broadcast:
            return Origin(request=request_of(user, stored.label))
        if stored.kind is Kind.NOTIFICATION:
            return Origin(request=self._requests.get(request_key(stored.user_id, stored.label)))
        if stored.follows_an_alarm:
            return Origin(rings=self._rings.get((stored.user_id, stored.occurrence), ()))
        watch = self._watches.get(id_) if (id_ := own_watch_id(stored)) else None
        if not watch:
            return NO_ORIGIN
        alert = self._alerts.get(stored.alert_id) if stored.alert_id else stored
        ids = alert.watch_ids if alert else ()
        joined = [each for id_ in ids if (each := self._watches.by_id.get(id_))]
        if stored.alert_id and len(joined) < len(ids):  # A watch that can't be read may be unanswered.
            return NO_ORIGIN
        return Origin(watch, self._users.get(watch.user_id), joined=joined)


def _watches_of(messages: Sequence[Message]) -> dict[str, str | None]:
    """Returns each watch's user by its id. A push to a caregiver doesn't say whom it is about."""
    return {
        id_: None if RULES[each.kind].is_for_a_caregiver else each.user_id
        for each in messages
        for id_ in (own_watch_id(each), *each.watch_ids)
        if id_
    }
