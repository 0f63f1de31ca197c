import json
from pathlib import Path

from openapi_spec_validator import validate

from daybell.api.app import routes
from daybell.api.openapi import document

COMMITTED = json.loads((Path(__file__).parents[2] / "docs/openapi.json").read_text(encoding="utf-8"))
OPERATIONS = {
    (method.upper(), path): operation
    for path, methods in COMMITTED["paths"].items()
    for method, operation in methods.items()
}


def test_the_committed_document_is_the_generated_one():
    assert document() == COMMITTED, "run `make openapi`"


def test_the_document_is_valid_and_has_exactly_the_routes_that_are_served():
    validate(COMMITTED)
    assert sorted(OPERATIONS) == routes()


def test_only_health_is_documented_as_open():
    assert [route for route, operation in OPERATIONS.items() if not operation["security"]] == [
        ("GET", "/health")
    ]
