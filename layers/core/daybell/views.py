"""The public shape of a user, a device, a reminder, an occurrence and a message.

The API returns these and `daybell explain` reads them back, so they sit below both `api` and `operations`. A view
lists its public fields, so that no other stored field can leak by accident.
"""

import hashlib
import json
from datetime import date, datetime
from typing import Any, Final, Literal, Self

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, field_serializer

from daybell.domain.alarms.alarm import differ_only_in_wording
from daybell.domain.history.grant import Grant
from daybell.domain.history.listing import Occurrence, State
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.providers import MessageProvider, ProviderName
from daybell.domain.record import Record
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.pause import UserPause
from daybell.domain.time.quiet_hours import QuietHours
from daybell.domain.time.schedule import Schedule
from daybell.domain.users.armed import Armed
from daybell.domain.users.caregiver import Right
from daybell.domain.users.device import Device, SilencedBy
from daybell.domain.users.dose import Dose
from daybell.domain.users.reminder import RECENT, Reminder, ReminderDefinition
from daybell.domain.users.tags import dates_of
from daybell.domain.users.today_vars import TodayVars, holding
from daybell.domain.users.user import User

EXPORT_FORMAT: Final = "daybell/1"

LOCALE_CHOSEN = "Whether `locale` was set or imported. If not, each device gets its own language."
_ETAG = "The same as the header `ETag`, to send as `If-Match`. Ringing and answers don't change it."


FULL_PAGE_BYTES = 3_000_000
"""A page ends once it is this large. What is added last is never enough to take it past Lambda's 6 MB."""


def to_body(value: object) -> str:
    """Leaves text as it is. With `\\u` escapes, which Lambda escapes again, Cyrillic would take 3.5 times the room."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def bytes_in_a_response(value: object) -> int:
    """The body is a string inside the JSON that Lambda measures. This counts as the runtimes that escape most do."""
    return len(json.dumps(to_body(value)))


class View(Record):
    model_config = ConfigDict(extra="ignore")

    @classmethod
    def of(cls, record: Record, **fields: Any) -> Self:
        return cls.model_validate(dict(record) | fields)


class UserSettings(View):
    user_id: str
    timezone: str | None
    locale: str | None
    enabled: bool
    categories: dict[str, bool]
    quiet_hours: QuietHours | None
    daily_cap: int | None
    vars: dict[str, str | int | float]
    today_vars: dict[str, str | int | float] = Field(
        {}, description="Those that were set on the user's date."
    )
    today_date: date | None = Field(None, description="The date of `todayVars`. Null if there are none.")
    discreet: bool
    send_from: datetime | None
    pause: UserPause | tuple[UserPause, ...] | None = None
    tags: dict[str, date] = Field({}, description="Each with the local date on which it began.")


class UserView(UserSettings):
    locale_chosen: bool = Field(False, description=LOCALE_CHOSEN)
    etag: str = Field("", description=_ETAG)
    not_sending: list[str] = Field(description="Why nothing is being sent. Empty while reminders go out.")


class DeviceFields(View):
    device_id: str
    platform: str | None
    active: bool
    last_seen_at: datetime
    retired_at: datetime | None
    retired_reason: str | None
    muted_categories: list[str] | None = None
    silenced_by: SilencedBy | None = Field(None, description="Why the phone shows reminders without a sound.")
    provider: ProviderName | None = Field(
        None, description="Whose native token it has, if that can reach it."
    )


class StaleAlarmView(View):
    id: str
    at: datetime
    misleads: bool = Field(
        description="Its time or dose is wrong, or it shouldn't ring. If not, only its wording is."
    )
    warning_id: str | None = Field(description="The message that warns the user of it, once that is planned.")


class ArmedView(View):
    count: int = Field(description="The alarms that are still to come, the stale ones too.")
    until: datetime | None = Field(description="When the last of them is due.")
    stale: list[StaleAlarmView] = Field(
        description="Soonest first, with those that were due in the last days."
    )

    @classmethod
    def of_armed(cls, armed: Armed, now: datetime) -> Self:
        coming = armed.coming(now)
        stale = [
            StaleAlarmView(
                id=each.id,
                at=each.at,
                misleads=not differ_only_in_wording(each.revision, each.outdated_by),
                warning_id=each.warning.message_id if each.warning else None,
            )
            for each in armed.alarms
            if each.outdated_by is not None and now - each.at < RECENT
        ]
        return cls(count=len(coming), until=coming[-1].at if coming else None, stale=stale)


class DeviceView(DeviceFields):
    alarms: ArmedView | None = Field(None, description="What it has armed. Null if it has reported nothing.")

    @classmethod
    def of_device(cls, device: Device, now: datetime) -> Self:
        alarms = ArmedView.of_armed(device.alarms, now) if device.alarms else None
        return cls.of(device, provider=device.native_provider, alarms=alarms)


def _require_the_definition(schema: dict[str, Any]) -> None:
    """A response has every field, also one that has its default."""
    names = [field.alias or name for name, field in ReminderDefinition.model_fields.items()]
    schema["required"] = [
        name for name in schema["properties"] if name in names or name in schema["required"]
    ]


class _ReminderHeading(View):
    """Puts these fields first."""

    label: str
    category: str
    schedule: Schedule


class DefinitionView(ReminderDefinition, _ReminderHeading):
    model_config = ConfigDict(json_schema_extra=_require_the_definition)

    data: dict[str, Any] | None = None  # type: ignore[assignment]
    vars: dict[str, str | int | float] | None = None  # type: ignore[assignment]

    @field_serializer("schedule", mode="wrap")
    def _as_written(self, schedule: Schedule, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # This has no return type, because one would replace the Schedule in the OpenAPI document.
        fields = serialize(schedule).items()
        return {
            name: value
            for name, value in fields
            if value is not None and name not in ("ruleEnds", "untilZone", "progress")
        }

    @field_serializer("dose", mode="wrap")
    def _entries_as_written(self, dose: Dose | None, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        if not isinstance(dose, tuple):
            return dose
        return [
            {name: value for name, value in each.items() if value is not None} for each in serialize(dose)
        ]


class ReminderView(DefinitionView):
    etag: str = Field("", description=_ETAG)
    done: list[str] = Field(
        description="Recent and future local dates, and `date/slot` pairs, that are done."
    )
    skipped: list[str] = Field([], description="The same for those that are skipped.")
    next: list[datetime] = Field(description="The next five instants at which it will ring.")
    source: Literal["own", "default"] = "own"
    overridden: list[str] = Field([], description="The fields in which the user doesn't follow the default.")


class MessageView(View):
    id: str
    label: str
    category: str
    device_id: str
    local_date: date
    slot: str
    timezone: str
    scheduled_at: datetime
    sent_at: datetime | None
    status: Status
    reason: str | None
    attempts: int
    last_error: str | None = Field(description="Why the latest attempt that had to be repeated failed.")
    receipt: Literal["ok", "error", "unknown"] | None
    wording: str | None
    opened_at: datetime | None
    snooze_of: str | None
    kind: Kind = Kind.REMINDER
    provider: MessageProvider | None = Field(
        None, description="Who was given its latest attempt, or `device` if it rang as an alarm."
    )
    channel_blocked: bool | None = Field(
        None,
        description="True for an urgent push that was sent although its category was among `mutedCategories`.",
    )
    broadcast: bool = Field(
        False, description="Whether this notification is a broadcast, with its id as `label`."
    )
    labels: list[str] | None = Field(
        None, description="If `label` is a group's name: the reminders in the push."
    )
    part_of: str | None = Field(
        None, description="For one reminder's share of a group's push: that push's message."
    )

    @classmethod
    def of(cls, record: Record, **fields: Any) -> Self:
        assert isinstance(record, Message)
        public = {
            "label": record.group or record.label,
            "slot": clock_time(record.slot),
            "part_of": record.lead_id,
        }
        return super().of(record, broadcast=record.is_of_a_broadcast, **public | fields)


class OccurrenceView(View):
    label: str
    category: str
    local_date: date
    slot: str
    scheduled_at: datetime
    state: State
    answered_at: datetime | None = Field(
        description="Null also for an answer that was imported or carried over."
    )
    rang: bool = Field(
        description="Whether a provider took its first push for at least one device, or may have."
    )
    reason: str | None = Field(description="Why it didn't ring, or won't. `unconfirmed` if that isn't known.")
    extra: bool = Field(False, description="It was marked as done for a slot that its date never had.")
    title: str | None = Field(
        None, description="As it was last shown before the answer, or held. Null if unknown."
    )
    dose: str | None = Field(None, description="The same for its dose.")
    group: str | None = Field(None, description="The group that its reminder is in now.")
    answered_by: str | None = Field(
        None,
        description="The caregiver who answered, unless they were erased. A caregiver sees only their own id.",
    )
    received_at: datetime | None = Field(None, description="When its answer reached Daybell.")
    escalated_at: datetime | None = Field(None, description="When it was first escalated.")


class CaregiverView(View):
    caregiver_id: str
    name: str = Field(description="How the user is named to this caregiver.")
    can: list[Right] = Field([], description="Empty if the caregiver is only alerted.")
    categories: list[str] | None = Field(None, description="Where `can` holds. Null for the urgent ones.")


class LinkedCaregiverView(CaregiverView):
    reachable: bool = Field(description="Whether the caregiver has an active device.")


class NotificationView(View):
    id: str
    category: str
    scheduled_at: datetime
    cancelled: bool


class CategoryView(View):
    id: str
    name: str
    channel_id: str
    sound: str
    category_id: str = Field(
        description="The notification category that carries the Done and Snooze buttons."
    )
    urgent: bool
    enabled: bool


def today_fields(shown: TodayVars | None) -> dict[str, Any]:
    return {"today_vars": shown.variables if shown else {}, "today_date": shown and shown.local_date}


def user_view(user: User, not_sending: list[str], now: datetime) -> UserView:
    return UserView.of(
        user,
        user_id=user.id,
        locale_chosen=user.has_chosen_locale,
        vars=user.variables,
        tags=dates_of(user.tags),
        **today_fields(holding(user.today_vars, user.timezone, now)),
        not_sending=not_sending,
        etag=user_etag(user),
    )


def reminder_view(reminder: Reminder, upcoming: list[datetime], user: User | None = None) -> ReminderView:
    is_default = user and reminder.label in user.default_labels
    override = user.override_of(reminder.label) if user and is_default else None
    return ReminderView.of(
        reminder,
        data=reminder.parsed_data,
        vars=reminder.variables or None,
        done=reminder.shown_marks(AnswerState.DONE),
        skipped=reminder.shown_marks(AnswerState.SKIPPED),
        next=upcoming,
        source="default" if is_default else "own",
        overridden=override.sent if override else [],
        etag=reminder_etag(reminder),
    )


def occurrence_view(occurrence: Occurrence, user: User, now: datetime) -> OccurrenceView:
    (id_, outcome, answer, _), shown = occurrence, occurrence.shown
    reminder = user.find(id_.label)
    return OccurrenceView(
        label=id_.label,
        category=outcome.category,
        local_date=id_.local_date,
        slot=clock_time(id_.slot),
        scheduled_at=outcome.scheduled_at,
        state=occurrence.state(now),
        answered_at=answer and answer.answered_at,
        rang=outcome.rang,
        reason=occurrence.reason,
        extra=occurrence.is_extra,
        title=shown and shown.title,
        dose=shown and shown.dose,
        group=reminder and reminder.group,
        answered_by=answer and user.who_gave(answer),
        received_at=answer and answer.stored_at,
        escalated_at=outcome.escalated_at,
    )


def patients_occurrence_view(occurrence: Occurrence, grant: Grant, now: datetime) -> OccurrenceView:
    """Names no other caregiver, and has no text from a time when the reminder was in another category."""
    view = occurrence_view(occurrence, grant.narrowed, now)
    hidden = [] if view.answered_by == grant.caregiver_id else ["answered_by"]
    sources = (occurrence.answer, occurrence.shown)
    if any(each and each.category and each.category not in grant.categories for each in sources):
        hidden += ["title", "dose"]
    return view.model_copy(update=dict.fromkeys(hidden))


def notification_view(request: NotificationRequest) -> NotificationView:
    return NotificationView(
        id=request.label,
        category=request.content.category,
        scheduled_at=request.scheduled_at,
        cancelled=request.cancelled_at is not None,
    )


def user_etag(user: User) -> str:
    unseen = {"tags": {"__all__": {"set_at", "imported"}}}
    return _etag(
        user.model_dump_json(include=set(UserSettings.model_fields), exclude=unseen, exclude_defaults=True)
    )


def reminder_etag(reminder: Reminder) -> str:
    return _etag(reminder.canonical_json())


def _etag(content: str) -> str:
    return f'"{hashlib.blake2b(content.encode(), digest_size=12).hexdigest()}"'
