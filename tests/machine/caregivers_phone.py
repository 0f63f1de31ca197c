"""The alerts and all-clears that one dose has put on its caregiver's phone, and the promises about them."""

from tests.machine.safety import require

CAREGIVER = "leo"


class CaregiversPhone:
    def __init__(self):
        self._alerts, self._all_clears = set(), {}
        self.shows = None
        """The kind of the latest push."""

    @property
    def all_clears(self):
        return len(self._all_clears)

    def receive(self, push, versions, escalations, *, is_disturbed):
        """After a fault, an alert that never arrived may count as rung."""
        about, place = push["data"]["daybell"], push["collapseId"]
        self.shows = about["kind"]
        if self.shows == "escalation":
            require(place not in self._all_clears, "P2 an alert after its all-clear", about)
            self._alerts.add(place)
        else:
            is_news = any(each.answer and each.answered_by != CAREGIVER for each in versions)
            require(is_news, "P4 an all-clear though unanswered, or answered by its caregiver", versions)
            require(is_disturbed or place in self._alerts, "P4 an all-clear that replaces no alert", about)
            first = self._all_clears.setdefault(place, about["messageId"])
            require(first == about["messageId"], "P2 a second all-clear", about)
        require(len({*self._alerts, *self._all_clears}) <= escalations, "P2 a second message", about)
