"""Every route against every relation that a caller can have to the user u1. A new route needs a row here."""

import json
import re

import pytest

from daybell.api.app import routes
from daybell.api.routing import Route
from tests.loop import TODAY
from tests.world import token

ANSWERS = {
    f"/reminders/{{label}}/{state}/{{date}}{slot}": "PUT DELETE"
    for state in ("done", "skipped")
    for slot in ("", "/{slot}")
}
OF_A_PATIENT = {"view": {"/occurrences": "GET", "/adherence": "GET"}, "answer": ANSWERS}
"""By the right that they need."""
OWN = ANSWERS | {
    "": "DELETE GET PATCH",
    "/adherence": "GET",
    "/caregivers": "GET",
    "/caregivers/{caregiverId}": "DELETE",
    "/categories": "GET",
    "/devices": "GET",
    "/devices/{deviceId}": "DELETE PUT",
    "/devices/{deviceId}/alarms": "GET PUT",
    "/export": "GET",
    "/messages": "GET",
    "/messages/{id}/opened": "POST",
    "/messages/{id}/snooze": "POST",
    "/occurrences": "GET",
    "/patients": "GET",
    "/reminders": "GET",
    "/reminders/{label}": "DELETE GET PATCH PUT",
    "/reminders/{label}/reset": "POST",
    "/test": "POST",
}
"""These reach only the caller."""
BACKENDS = {"/caregivers/{caregiverId}": "PUT", "/notifications/{id}": "PUT DELETE"}
OPERATORS = {
    "/adherence": "GET",
    "/broadcasts": "GET",
    "/broadcasts/{id}": "DELETE GET PUT",
    "/broadcasts/{id}/deletion-preview": "GET",
    "/broadcasts/{id}/preview": "POST",
    "/checks": "GET",
    "/checks/direct/{provider}": "GET",
    "/checks/expo": "GET",
    "/defaults": "GET",
    "/defaults/{label}": "DELETE GET PUT",
    "/defaults/{label}/adoption": "GET POST",
    "/defaults/{label}/deletion-preview": "GET",
    "/defaults/{label}/preview": "POST",
    "/forecast": "GET",
    "/forecast/sample": "GET",
    "/history": "GET",
    "/import": "POST",
    "/import/broadcasts": "POST",
    "/import/defaults": "POST",
    "/import/history": "POST",
    "/import/templates": "POST",
    "/pause": "POST",
    "/pauses": "GET",
    "/pings": "POST",
    "/pings/{nonce}": "GET",
    "/report": "GET",
    "/resume": "POST",
    "/shared": "GET",
    "/status": "GET",
    "/templates": "GET",
    "/templates/{name}": "DELETE GET PUT",
    "/templates/{name}/deletion-preview": "GET",
    "/templates/{name}/preview": "POST",
    "/users": "GET",
}

APP, BACKEND = "/v1/me", "/v1/users/{userId}"
BODIES = {
    "/devices/{deviceId}": {"token": token("leos")},
    "/reminders/{label}": {"title": "Mine", "timezone": "UTC", "schedule": {"times": ["10:00"]}},
    "/alarms": {"sequence": 1, "armed": []},
    "/snooze": {"minutes": 5},
}


def under(prefix, table):
    return [Route(method, prefix + path) for path, methods in table.items() for method in methods.split()]


def of_a_patient(prefix, right):
    return under(prefix + "/patients/{patientId}", OF_A_PATIENT[right])


def not_for_apps():
    patients = [route for right in OF_A_PATIENT for route in of_a_patient(BACKEND, right)]
    return [*under(BACKEND, OWN), *under(BACKEND, BACKENDS), *patients, *under("/v1/admin", OPERATORS)]


def test_every_route_is_in_the_matrix():
    for_apps = [*under(APP, OWN), *(route for right in OF_A_PATIENT for route in of_a_patient(APP, right))]
    assert set(routes()) == {Route("GET", "/health"), *for_apps, *not_for_apps()}


def both(loop, **fields):
    loop.allow("view", "answer", **fields)


def unlinked(loop):
    both(loop)
    loop.ok("DELETE", "/caregivers/leo")


def narrowed(loop):
    both(loop)
    loop.allow()


def the_other_way_round(loop):
    both(loop, caregiver="u1", user="leo")


def erased(user, *, signs_up=False):
    def relate(loop):
        both(loop)
        loop.ok("DELETE", "", user=user)
        if signs_up:
            loop.register(user)
            loop.pill(user=user, title="New")

    return relate


def erased_but_still_linked(*, signs_up):
    def relate(loop):
        both(loop)
        loop.services.db.erasures.note("leo", loop.clock.now())
        loop.services.db.users.delete("leo")
        if signs_up:
            loop.register("leo")

    return relate


RELATIONS = {
    "a stranger": (lambda loop: None, set()),
    "a plain link": (lambda loop: loop.allow(), set()),
    "a link the other way round": (the_other_way_round, set()),
    "view": (lambda loop: loop.allow("view"), {"view"}),
    "answer": (lambda loop: loop.allow("answer"), {"answer"}),
    "both rights": (both, {"view", "answer"}),
    "another category": (lambda loop: both(loop, categories=["meal"]), {"view of nothing"}),
    "a link just removed": (unlinked, set()),
    "rights just withdrawn": (narrowed, set()),
    "an erased patient": (erased("u1"), set()),
    "a patient who signed up again": (erased("u1", signs_up=True), set()),
    "an erased caregiver": (erased("leo"), set()),
    "a caregiver who signed up again": (erased("leo", signs_up=True), set()),
    "an unfinished erasure": (erased_but_still_linked(signs_up=False), set()),
    "a sign-up during an unfinished erasure": (erased_but_still_linked(signs_up=True), set()),
}
"""How each comes about, and what leo then has over the pill of u1."""


class Caller:
    def __init__(self, loop, relation):
        self._loop = loop
        for user in ("u1", "leo"):
            loop.register(user)
        loop.pill("07:00")
        loop.run_until("07:01")
        self._ids = {"caregiverId": "u1", "date": TODAY, "slot": "07:00", "id": loop.messages()[0]["id"]}
        relate, self.rights = RELATIONS[relation]
        relate(loop)

    def call(self, route, *, as_app=True, **ids):
        known = {"userId": "leo", "patientId": "u1", "label": "pill"} | self._ids | ids
        path = re.sub(r"{(\w+)}", lambda name: known.get(name[1], "d1"), route.path)
        query = f"?from={TODAY}&to={TODAY}&userId=u1&patientId=u1" * (route != Route("DELETE", APP))
        body = next((body for end, body in BODIES.items() if route.path.endswith(end)), {})
        return self._loop.call(route.method, path + query, body, user="leo" if as_app else None)

    def patients_data(self):
        return self._loop.call("GET", "/v1/users/u1/export").body


@pytest.fixture(params=RELATIONS)
def leo(loop, request):
    return Caller(loop, request.param)


def test_a_patients_routes_need_their_right_and_refuse_as_if_nobody_had_that_id(leo):
    refusal = leo.call(of_a_patient(APP, "view")[0], patientId="nobody")
    assert refusal.status == 404
    for prefix in (APP, BACKEND):
        for right in OF_A_PATIENT:
            before = leo.patients_data()
            replies = [leo.call(route, as_app=prefix == APP) for route in of_a_patient(prefix, right)]
            if right == "view" and leo.rights & {"view", "view of nothing"}:
                assert {(status, "pill" in json.dumps(body)) for status, body in replies} == {
                    (200, "view" in leo.rights)
                }
            elif right in leo.rights:
                assert {each.status for each in replies} == {204}
                assert leo.patients_data() != before
            else:
                assert replies == [refusal] * len(replies)
                assert leo.patients_data() == before
        listed = leo.call(Route("GET", f"{prefix}/patients"), as_app=prefix == APP).body["items"]
        assert [each["userId"] for each in listed] == ["u1"] * bool(leo.rights)


def test_no_other_route_reaches_the_patient(leo):
    def without_the_link(data):
        """leo's erasure, which comes last, ends it."""
        return data | {"user": data.get("user", {}) | dict.fromkeys(("caregivers", "revision"))}

    before = without_the_link(leo.patients_data())
    refused = {leo.call(route, userId="u1").status for route in not_for_apps()}
    replies = [leo.call(route) for route in sorted(under(APP, OWN), reverse=True)]

    assert refused == {403}
    assert {each.status for each in replies} <= {200, 204, 404}
    assert not any(secret in json.dumps(replies) for secret in ("Warfarin", "u1-d1"))
    assert without_the_link(leo.patients_data()) == before
