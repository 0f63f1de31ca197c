import itertools
import uuid
from datetime import timedelta
from email.utils import format_datetime

import pytest

from daybell.local.aws import gateway
from daybell.local.aws.runtime import invoke
from daybell.local.dev import DevStack
from daybell.local.dev.exchange import Response
from daybell.local.dev.front import Front
from daybell.local.sandbox.direct import ApnsSandbox, FcmSandbox
from daybell.wiring import SystemClock
from tests.client.phone import Phone, accepted_for, running_phones
from tests.sandbox_faults import every_fault_fires
from tests.telemetry import telemetry_restored
from tests.waiting import until
from trials.phones.stand_in import install_packages, run_in_client
from trials.upgrade.versions import LAST_RELEASE


@pytest.fixture(scope="session")
def run():
    """Runs a command in client/ and returns its output, once the locked packages are installed."""
    install_packages()
    return run_in_client


@pytest.fixture(scope="module")
def direct():
    with ApnsSandbox(SystemClock().now) as apns, FcmSandbox(SystemClock().now) as fcm:
        yield apns, fcm


@pytest.fixture(scope="module")
def stack(tmp_path_factory, direct):
    apns, fcm = direct
    with (
        telemetry_restored(),
        DevStack(tmp_path_factory.mktemp("dev"), activemq=False, apns_url=apns.url, fcm_url=fcm.url) as stack,
        every_fault_fires(stack.sandbox),
    ):
        yield stack


class Backend:
    """What the server knows of one user."""

    def __init__(self, stack, direct, user_id=None):
        self._stack, self._direct = stack, direct
        self.id = user_id or uuid.uuid4().hex

    def call(self, method, path="", body=None):
        return gateway.call(self._stack.services, method, f"/v1/users/{self.id}{path}", body)

    def get(self, path=""):
        status, body = self.call("GET", path)
        assert status == 200, body
        return body.get("items", body)

    def tokens(self):
        return [device.token for device in self._stack.services.db.devices.active([self.id]).records]

    def device(self):
        (device,) = self._stack.services.db.devices.active([self.id]).records
        return device

    def use_up(self, limit):
        services = self._stack.services
        self.forget_requests()
        for number in range(limit.most):
            services.db.request_counts.count(self.id, limit, str(number), services.clock.now())

    def forget_requests(self):
        users = self._stack.services.db.collection("NotificationUser")
        users.update_one({"_id": self.id}, {"$unset": {"recentRequests": ""}})

    def ring(self, phone, *, through_expo=False, **fields):
        """A reminder goes through the pipeline, and the push that its provider accepts lands on the phone."""
        if through_expo:
            device = self.device()
            body = {"token": device.token, "channels": device.channels}
            assert self.call("PUT", f"/devices/{device.device_id}", body).status == 200
        for attempt in itertools.count():
            due = self._stack.services.clock.now() + timedelta(seconds=2**attempt)
            schedule = {"at": f"{due:%Y-%m-%dT%H:%M:%S}"}
            reminder = {"category": "meal", "title": "Lunch", "timezone": "UTC", "schedule": schedule}
            self.call("PUT", "/reminders/lunch", reminder | fields)
            if self.get("/messages"):  # A slow machine can let the second pass before the write.
                break
        (message,) = until(lambda: self.get("/messages?status=success"))
        (push,) = [push for push in self.pushes_to(phone) if push.tag == message["id"]]
        assert (push.provider, push.provider == "expo") == (message["provider"], through_expo)
        phone.receive(push)
        return push

    def pushes_to(self, phone):
        return accepted_for(phone, self._stack.sandbox, *self._direct)


@pytest.fixture
def user(stack, direct):
    return Backend(stack, direct)


@pytest.fixture
def other_user(stack, direct):
    return Backend(stack, direct)


@pytest.fixture
def example_user(stack, direct):
    """The one whose session is written into the example."""
    user = Backend(stack, direct, "u1")
    user.call("DELETE")
    return user


@pytest.fixture(scope="module")
def phones(run, stack):
    with running_phones(stack.url, "UTC") as process:
        yield process


@pytest.fixture
def make_phone(phones, user):
    def make_phone(**fields):
        phone = Phone(phones)
        phone.set(**fields)
        phone.sign_in(user.id)
        return phone

    return make_phone


@pytest.fixture
def phone(make_phone):
    """An Android whose app has started."""
    phone = make_phone()
    assert phone.start()["registered"], phone["errors"]
    return phone


@pytest.fixture(scope="module")
def served():
    """Holds the running test's world, so that the tests can share an address and the phones' process."""
    return {}


@pytest.fixture
def serve_world(make_world, served):
    """Makes a world, which the phones then call."""

    def serve_world(kind, start="07:50"):
        served["world"] = make_world(kind, start=start)
        return served["world"]

    return serve_world


@pytest.fixture(scope="module")
def api_url(served):
    def respond(request):
        services = served["world"].services
        response = Response.of_handler(invoke("api", gateway.http_event(*request), services))
        date = format_datetime(services.clock.now(), usegmt=True)
        return response._replace(headers=response.headers | {"Date": date})

    with Front(0, respond) as front:
        yield front.url


@pytest.fixture(scope="module")
def loop_phones(run, api_url):
    """They call the world that is in `served`."""
    with running_phones(api_url, "UTC") as process:
        yield process


@pytest.fixture(scope="module")
def released_phones(run, api_url, tmp_path_factory):
    """They run the client of the last release."""
    folder = tmp_path_factory.mktemp("released")
    run("git", "archive", "--output", folder / "client.tar", LAST_RELEASE, "src")
    run("tar", "-xf", folder / "client.tar", "-C", folder)
    with running_phones(api_url, "UTC", folder / "src") as process:
        yield process
