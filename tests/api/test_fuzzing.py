"""Sends valid and invalid requests that schemathesis generates from the OpenAPI document.

Set DAYBELL_EXAMPLES to send more.
"""

import os
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance
from werkzeug import Request, Response

from daybell.api.openapi import document
from daybell.local.aws.gateway import ADMIN_TOKEN, http_event
from daybell.local.aws.runtime import invoke
from tests.world import World

EXAMPLES = int(os.environ.get("DAYBELL_EXAMPLES", "10"))
OPERATIONS = [found.ok() for found in schemathesis.openapi.from_dict(document()).get_all_operations()]
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def shared_world(mongo, database_name):
    with World(mongo.uri, database=database_name, start="08:50") as world:
        yield world


def gateway_to(services):
    @Request.application
    def app(request):
        target = f"{quote(request.path)}?{request.query_string.decode('latin-1')}"
        answer = invoke(
            "api", http_event(request.method, target, dict(request.headers), request.data), services
        )
        return Response(answer["body"], answer["statusCode"], answer["headers"])

    return app


def stored_ids(world):
    """Stores a user, and returns path parameters that exist.

    Half the requests use them, because a made-up id gets a 404 before its body is looked at.
    """
    world.collection("User").update_many({}, {"$unset": {"recentRequests": ""}})  # The clock stands still.
    world.register()
    world.remind("09:00")
    message = world.messages()[0]["id"]
    return {
        "userId": "u1",
        "deviceId": "d1",
        "label": "lunch",
        "name": "tea",
        "id": message,
        "date": "2027-01-15",
        "slot": "09:00",
    }


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_request_gets_a_5xx_or_an_answer_that_the_document_lacks(shared_world, operation):
    app, ids = gateway_to(shared_world.services), stored_ids(shared_world)
    caller = "dev:u1" if operation.path.startswith("/v1/me") else ADMIN_TOKEN
    has_input = operation.body or operation.query or operation.path_parameters
    modes = GenerationMode if has_input else [GenerationMode.POSITIVE]

    @settings(max_examples=EXAMPLES * (3 if operation.body else 1), phases=[Phase.generate])
    @given(st.one_of([operation.as_strategy(mode) for mode in modes]), st.booleans())
    def request(case, existing):
        if existing:
            case.path_parameters = {
                name: ids.get(name, value) for name, value in case.path_parameters.items()
            }
        case.validate_response(
            case.call(app=app, headers={"Authorization": f"Bearer {caller}"}), checks=CHECKS
        )

    request()
