import os
import uuid
from contextlib import ExitStack, nullcontext

import pytest
from hypothesis import HealthCheck, settings

from daybell.cold_start import starting_up
from daybell.local.aws.runtime import stay_offline
from daybell.local.servers import ActiveMqServer, MongoServer, ShardedCluster
from tests.loop import Loop
from tests.on_shards import spread_over_shards
from tests.sandbox_faults import every_fault_fires
from tests.world import World

pytest_plugins = ["tests.commands"]

stay_offline()
for name in [name for name in os.environ if name.startswith("DAYBELL_")]:
    if name not in ("DAYBELL_MONGOD", "DAYBELL_CACHE_DIR", "DAYBELL_CHROMIUM", "DAYBELL_EXAMPLES"):
        del os.environ[name]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--sharded", action="store_true", help="Use mongos and two shards, as `make sharded` does."
    )


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Each worker imports every test, and would spend a third of that time collecting garbage."""
    with starting_up():
        return (yield)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that the workers finish together.

    One worker synthesizes the stacks at the start. Any other that came to a test of them meanwhile would sit idle.
    """
    synthesizes = "tests/stacks/test_assets.py"
    slow = (
        "tests/api/",
        "tests/client/",
        "tests/local/",
        "tests/machine/",
        "tests/sdk/",
        "tests/stacks/",
        "tests/stages/test_server_outages.py",
        "tests/trials/",
        "tests/upgrade/",
    )
    items.sort(key=lambda item: (not item.nodeid.startswith(synthesizes), not item.nodeid.startswith(slow)))


@pytest.fixture(scope="session")
def mongo(tmp_path_factory, pytestconfig):
    """Never expires a message: virtual clocks write dates that the real one has passed.

    It doesn't wait for the disk, so a test that crashes MongoDB needs its own.
    """
    folder = tmp_path_factory.mktemp("mongo")
    if pytestconfig.option.sharded:
        server = ShardedCluster(folder, expire=False, test_commands=True)
    else:
        server = MongoServer(folder, expire=False, wait_for_disk=False, test_commands=True)
    with server:
        yield server


@pytest.fixture(scope="session")
def activemq(tmp_path_factory):
    with ActiveMqServer(tmp_path_factory.mktemp("activemq")) as server:
        yield server


@pytest.fixture(scope="session")
def database_name(request, pytestconfig):
    """One for each worker, emptied for each test: building a new one's indexes takes half a second."""
    name, is_sharded = f"test_{uuid.uuid4().hex[:8]}", pytestconfig.option.sharded
    with spread_over_shards(request.getfixturevalue("mongo"), name) if is_sharded else nullcontext():
        yield name


@pytest.fixture
def make_world(mongo, database_name):
    with ExitStack() as stack:

        def make_world(kind=World, **options):
            world = stack.enter_context(kind(mongo.uri, database=database_name, **options))
            stack.enter_context(every_fault_fires(world.sandbox))
            return world

        yield make_world


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def loop(make_world):
    loop = make_world(Loop)
    loop.register()
    return loop
