"""Remembers the titles of deleted reminders for the page. Daybell itself deletes a reminder's text with it."""

import json
import re
from typing import Any

from daybell.api.request import authorized_user_id
from daybell.domain.users.user import User
from daybell.local.aws.runtime import invoke
from daybell.local.dev.memory import Memory, Table
from daybell.stages.invocation import Services

_OF_A_REMINDER = re.compile(r"/v1/.+/(reminders|defaults)/[^/]+")
_OF_EVERYONE = ""


class Titles:
    def __init__(self, services: Services, memory: Memory) -> None:
        self._services = services
        self._deleted = Table(memory, "title", tuple[str, str])

    def note_before(self, event: dict[str, Any]) -> None:
        """Takes the event of a request that is about to be handled. If it deletes a reminder, this reads that first."""
        context = event["requestContext"]
        if context["http"]["method"] != "DELETE" or not _OF_A_REMINDER.fullmatch(event["rawPath"]):
            return
        reading = event | {"requestContext": context | {"http": context["http"] | {"method": "GET"}}}
        result = invoke("api", reading, self._services)
        if result["statusCode"] == 200 and (reminder := json.loads(result["body"])).get("title"):
            owner, label = authorized_user_id(event, self._services.settings.user_claim), reminder["label"]
            self._deleted.put((label, reminder["title"]), key=f"{owner}/{label}", user_id=owner)

    def of_user(self, user: User) -> dict[str, str]:
        """Returns each label's title. That of a default outlasts the tag that gave it to the user."""
        defaults = [each.reminder for each in self._services.db.shared.get().defaults]
        return (
            dict(self._deleted.of_user(_OF_EVERYONE))
            | {each.label: each.title for each in defaults if each.title}
            | dict(self._deleted.of_user(user.id))
            | {each.label: each.title for each in user.reminders if each.title}
        )
