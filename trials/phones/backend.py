"""The steps of a story that an app's backend takes."""

from collections.abc import Callable, Sequence
from typing import Any

from trials.phones.handset import Handset, user_id
from trials.phones.model.diary import Diary, Press
from trials.phones.model.rings import plans_of
from trials.phones.model.story import HOUR, Drug, Step, User

Call = Callable[[str, str, Any], tuple[int, Any]]


class Backend:
    def __init__(self, diary: Diary, handsets: Sequence[Handset], call: Call) -> None:
        self._diary, self._handsets, self._call = diary, handsets, call
        self._users: set[User] = set()

    def take(self, step: Step) -> None:
        plan = [each for each in plans_of(self._diary.story) if each.at <= step.at][-1]
        if step.kind == "answer elsewhere":
            for at, line, _ in plan.slots(self._diary.story.end):
                if line.dose.user == step.user and step.at - HOUR / 3 < at < step.at + 2 * HOUR:
                    self._ok(
                        step,
                        "PUT",
                        f"/reminders/{line.dose.label}/done/{line.dose.day}/{line.slot:%H:%M}",
                        {},
                    )
                    self._diary.presses.append(Press(step.at, None, "done", {line.dose}))
                    break
            return
        self._diary.steps.append(step)
        if step.user not in self._users:
            self._users.add(step.user)
            self._ok(step, "PATCH", "", {"timezone": plan.zone.key})
        if step.drug and step.kind == "prescribe":
            self._ok(step, "PUT", f"/reminders/{step.drug.label}", _reminder(step.drug, step.user))
        elif step.drug:
            self._ok(step, "DELETE", f"/reminders/{step.drug.label}")
        elif step.kind == "erase elsewhere":
            self._ok(step, "DELETE", "")
        else:
            (handset,) = [each for each in self._handsets if each.device.name == step.device]
            self._ok(step, "DELETE", f"/devices/{handset.phone['keychain']['daybell.deviceId']}")
            handset.has_lost_session = True

    def _ok(self, step: Step, method: str, path: str, body: Any = None) -> None:
        user = user_id(self._diary, step.user)
        status, response = self._call(method, f"/v1/users/{user}{path}", body)
        if status not in (200, 204):
            raise RuntimeError(f"for {user}, {method} {path} answered {status}: {response}")


def _reminder(drug: Drug, user: User) -> dict[str, Any]:
    return {
        "category": "safety",
        "title": drug.label.title(),
        "dose": f"{drug.milligrams} mg of {drug.label}",
        "schedule": {"times": [f"{each:%H:%M}" for each in drug.times]},
        "group": drug.group,
        "followUp": drug.follow_up_minutes and {"everyMinutes": drug.follow_up_minutes, "times": 1},
        "data": {"user": user},
    }
