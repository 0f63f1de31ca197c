"""A world whose clock the tests move, with a phone for the user u1 that keeps step with it."""

from tests.client.phone import Phone, accepted_for
from tests.loop import Loop


class WithAPhone(Loop):
    def take_phone(self, phones, **fields):
        self.phone = Phone(phones)
        self.phone.set(**{"zone": "UTC"} | fields | {"inFront": True})
        self.phone.do("setClock", self.clock.now().isoformat())
        self.phone.sign_in("u1")
        assert self.phone.start()["registered"], self.phone["errors"]
        self.phone.set(inFront=fields.get("inFront", True))
        return self.phone

    def wait_until(self, time):
        """Returns the pushes that reach the phone meanwhile."""
        before = self._accepted()
        self.run_until(time)
        self.phone.do("setClock", self.clock.now().isoformat())
        pushes = [push for push in self._accepted() if push not in before]
        for push in pushes:
            self.phone.receive(push)
        return pushes

    def _accepted(self):
        return accepted_for(self.phone, self.sandbox, *getattr(self, "direct", {}).values())
