"""A patient who lives a story through the API, and keeps a diary for each drug."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from trials.patient.model.diary import Answer, Diary, Forecast, Snooze
from trials.patient.model.presses import Target, covered, target_of
from trials.patient.model.schedules import DAY, AsNeeded, FromLastDone
from trials.patient.model.story import MINUTE, Press, Situation, Story
from trials.patient.screen import labels_in, read_occurrences, read_push

Call = Callable[[str, str, Any], tuple[int, Any]]
_LONGEST_COURSE = 6 * DAY


class Patient:
    def __init__(self, drugs: Sequence[Story], call: Call) -> None:
        self.diaries = {story.label: Diary(story) for story in drugs}
        self.moments = sorted({step.at for story in drugs for step in story.steps})
        self._story = drugs[0]
        self._call = call

    def act(self, now: datetime) -> None:
        for diary in self.diaries.values():
            for situation in diary.story.situations:
                if situation.at == now:
                    self._change(diary.story, situation)
        for press in self._story.presses:
            if press.at == now and press.button == "snooze":
                self._snooze(press)
                return
            if press.at == now:
                self._answer(press)
        for diary, forecast in self._forecasts(now):
            diary.forecasts.append(forecast)

    def receive(self, at: datetime, device: str, push: dict[str, Any]) -> None:
        if device == "caregiver":
            for diary in self.diaries.values():
                is_alert = push["data"]["daybell"]["kind"] == "escalation"
                (diary.alerts if is_alert else diary.all_clears).append(at)
        else:
            for diary in (self.diaries[label] for label in labels_in(push)):
                diary.pushes.append(read_push(diary.story, at, device, push))

    def read_history(self) -> None:
        for diary, forecast in self._forecasts(self._story.end):
            diary.history = forecast.listed

    def _change(self, story: Story, situation: Situation) -> None:
        if story is self._story:
            self._change_user(situation)
        if situation.cause == "deletion":
            self._ok("DELETE", f"/reminders/{story.label}")
        elif situation.cause not in ("flight", "stay"):
            self._ok("PUT", f"/reminders/{story.label}", _reminder(story, situation))

    def _change_user(self, situation: Situation) -> None:
        story = self._story
        if situation.cause == "start":
            self._ok(
                "PUT", "/devices/phone", self._device("caregiver", situation), user=f"{story.name}-carer"
            )
            for device in reversed(story.devices):
                self._ok("PUT", f"/devices/{device}", self._device(device, situation))
            self._ok("PUT", f"/caregivers/{story.name}-carer", {"name": "Mum"})
        elif situation.cause == "flight":
            self._ok("PUT", "/devices/phone", self._device("phone", situation))
        elif situation.cause == "stay":
            stays = [each.body() | {"includeUrgent": True} for each in situation.stays]
            self._ok("PATCH", "", {"pause": stays or None})

    def _device(self, name: str, situation: Situation) -> dict[str, Any]:
        return {"token": f"ExponentPushToken[{self._story.name}_{name}]", "timezone": situation.zone.key}

    def _snooze(self, press: Press) -> None:
        if pushes := self.diaries[press.label].pushes:
            push, until = pushes[-1], press.at + press.minutes * MINUTE
            path = f"/v1/users/{self._story.name}/messages/{push.message_id}/snooze"
            status, snooze = self._call("POST", path, {"minutes": press.minutes})
            # A snooze that wouldn't ring is refused, and a repeat returns the snooze that there is.
            if status == 200 and datetime.fromisoformat(snooze["scheduledAt"]) == until:
                for diary, dose in covered(self.diaries, press, Target(push.dose, push.slot, push.group)):
                    diary.snoozes.append(Snooze(press.at, dose, until))

    def _answer(self, press: Press) -> None:
        own = self.diaries[press.label]
        if (target := target_of(own, press)) is None:
            return
        if own.story.situation(press.at).is_deleted and not own.rang(target.dose):
            return  # There is no such occurrence any more.
        if press.excepted is None:
            target = target._replace(group=None)
        for diary, forecast in self._forecasts(press.at):
            diary.before_answers.append(forecast)
        self._send_answer(press, target)
        state = press.button if press.button == "done" or press.button == "skipped" else None
        for diary, dose in covered(self.diaries, press, target):
            diary.answers.append(Answer(press.at, press.given, dose, target.slot, state, target.group))

    def _send_answer(self, press: Press, target: Target) -> None:
        reminder, occurrence = f"/reminders/{target.group or press.label}", f"{target.dose.day}/{target.slot}"
        given, excepted = f"{press.given:%Y-%m-%dT%H:%M:%SZ}", press.excepted if target.group else None
        if press.button == "undo":
            query = f"givenAt={given}&except={','.join(excepted)}" if excepted else f"givenAt={given}"
            self._ok("DELETE", f"{reminder}/done/{occurrence}?{query}")
            return
        # An intake on the minute keeps a re-timed slot on the minute.
        is_retimed = any(
            isinstance(each.story.situations[0].schedule, FromLastDone) for each in self.diaries.values()
        )
        body = {"at": f"{press.given:%Y-%m-%dT%H:%MZ}" if is_retimed else given, "givenAt": given}
        self._ok(
            "PUT",
            f"{reminder}/{press.button}/{occurrence}",
            body | ({"except": excepted} if excepted else {}),
        )

    def _forecasts(self, now: datetime) -> list[tuple[Diary, Forecast]]:
        upcoming = {each["label"]: each["next"] for each in self._ok("GET", "/reminders")["items"]}
        start = self._story.situations[0].at.date()
        span = f"from={start - 2 * DAY}&to={start + _LONGEST_COURSE}&limit=1000"
        items = self._ok("GET", f"/occurrences?{span}")["items"]
        return [
            (
                diary,
                Forecast(
                    now,
                    [datetime.fromisoformat(at) for at in upcoming.get(label, ())],
                    read_occurrences(diary.story, items),
                ),
            )
            for label, diary in self.diaries.items()
        ]

    def _ok(self, method: str, path: str, body: Any = None, *, user: str | None = None) -> Any:
        status, response = self._call(method, f"/v1/users/{user or self._story.name}{path}", body)
        if status not in (200, 204):
            raise RuntimeError(f"in story {self._story.name}, {method} {path} answered {status}: {response}")
        return response


def _reminder(story: Story, situation: Situation) -> dict[str, Any]:
    schedule, pauses = situation.schedule, [each.body() for each in situation.pauses]
    rings = not isinstance(schedule, AsNeeded)
    return {
        "category": "safety",
        "title": story.label.title(),
        "schedule": schedule.body(),
        "dose": situation.amounts and situation.amounts.body(schedule),
        "group": situation.group,
        "lateLimitMinutes": story.late_limit // MINUTE,
        "escalateAfterMinutes": story.escalate_after // MINUTE if rings else None,
        "followUp": {"everyMinutes": 10, "times": 1} if story.follows_up and rings else None,
        "pause": pauses[0] if len(pauses) == 1 else pauses or None,
    }
