"""A deploy updates what reads a new stored format before what writes it, and waits in between."""

import json
import re
from collections import Counter
from functools import cache
from itertools import pairwise, product

import pytest

from daybell.adapters.mongo.schema import SCHEMA_VERSION
from daybell.domain.queues import QUEUES
from tests.stacks.conftest import ENVIRONMENTS

WAIT, MIGRATION = "Custom::FormatWait", "Custom::AWS"
BEFORE_THE_WAIT = [[f"consumer-{queue}" for queue in QUEUES], ["creator", "receipts"]]


def logical_id(environment, name):
    """Finds a custom resource by its type, or a function by the end of its name."""
    (found,) = environment.all(name) or (
        key
        for key, function in environment.functions().items()
        if function["FunctionName"] == f"daybell-{environment.name}-{name}"
    )
    return found


@cache
def updated_before(environment, key):
    """Returns all that a resource of the service stack depends on or refers to, directly or not."""
    resources = environment.service["Resources"]
    referred_to = re.findall(r'"(?:Ref|Fn::GetAtt)": \[?"(\w+)"', json.dumps(resources[key]))
    direct = {*resources[key].get("DependsOn", ()), *referred_to} & resources.keys()
    return direct.union(*(updated_before(environment, each) for each in direct))


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_order_is_consumers_creator_and_receipts_the_wait_api_sweeper_migration(environments, name):
    environment = environments[name]
    for steps in pairwise([*BEFORE_THE_WAIT, [WAIT], ["api"], ["sweeper"], [MIGRATION]]):
        for earlier, later in product(*steps):
            before = updated_before(environment, logical_id(environment, later))
            assert logical_id(environment, earlier) in before, (earlier, later)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_only_the_routes_and_the_sweeper_can_fail_once_the_api_is_updated(environments, name):
    environment = environments[name]
    api = logical_id(environment, "api")
    later = Counter(
        resource["Type"].removeprefix("AWS::")
        for key, resource in environment.service["Resources"].items()
        if key not in {api, *updated_before(environment, api)}
    )
    del later["ApiGatewayV2::Route"], later["ApiGatewayV2::Authorizer"]
    of_the_routes = ["ApiGatewayV2::Integration", "Lambda::Permission", "CloudFormation::Stack"]
    of_the_sweeper = ["Lambda::Function", "Lambda::EventInvokeConfig", "Scheduler::Schedule", MIGRATION]
    assert later == Counter([*of_the_routes, *of_the_sweeper])


def test_a_partitions_consumer_is_updated_before_the_creator(guest):
    assert logical_id(guest, "consumer-meal-3") in updated_before(guest, logical_id(guest, "creator"))


@pytest.mark.parametrize("error", ["TooManyRequestsException", "ServiceException", "TimeoutError"])
def test_a_sweeper_that_cannot_be_invoked_rolls_nothing_back(dev, error):
    assert re.search(json.loads(dev.only(MIGRATION)["Update"])["ignoreErrorCodesMatching"], error)


@pytest.fixture
def wait_function(dev):
    return dev.all("Lambda::Function")[dev.only(WAIT)["ServiceToken"].removesuffix(".Arn")]


def test_the_wait_knows_the_format_and_outlasts_every_function_before_it(dev, wait_function):
    wait, functions = dev.only(WAIT), dev.functions()
    timeouts = [functions[logical_id(dev, name)]["Timeout"] for step in BEFORE_THE_WAIT for name in step]
    assert wait["Format"] == SCHEMA_VERSION
    assert max(timeouts) < wait["Seconds"] < wait_function["Timeout"] < int(wait["ServiceTimeout"])
