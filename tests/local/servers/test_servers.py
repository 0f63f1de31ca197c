import queue
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import stomp
from pymongo import MongoClient

from daybell.local.servers import ActiveMqServer, MongoServer, ServerError, find_activemq, find_mongod


def test_mongodb_keeps_its_data_through_a_crash_and_on_a_new_port(tmp_path):
    first, second = MongoServer(tmp_path), MongoServer(tmp_path, expire=False)
    with first:
        with MongoClient(first.uri, w="majority") as client:
            client.test.notes.insert_one({"_id": "kept"})
        with pytest.raises(ServerError, match="in use by another MongoDB"):
            second.start()
        first.kill()

    with second, MongoClient(second.uri, w="majority") as client:
        client.test.notes.insert_one({"_id": "new"})
        assert client.test.notes.distinct("_id") == ["kept", "new"]
        assert client.admin.command("getParameter", ttlMonitorEnabled=1)["ttlMonitorEnabled"] is False


def test_a_server_that_cannot_start_shows_the_cause_from_its_log(tmp_path, monkeypatch):
    broken = tmp_path / "mongod"
    broken.write_text("#!/bin/sh\necho 'No space left on device'\nexit 14\n")
    broken.chmod(0o755)
    monkeypatch.setenv("DAYBELL_MONGOD", str(broken))

    with pytest.raises(ServerError, match=r"(?s)exited with code 14.*No space left on device"):
        MongoServer(tmp_path / "data").start()


@contextmanager
def subscribed(broker, *credentials):
    bodies = queue.Queue()
    listener = stomp.ConnectionListener()
    listener.on_message = lambda frame: bodies.put(frame.body)
    connection = stomp.Connection12([("127.0.0.1", broker.port)])
    connection.set_listener("bodies", listener)
    connection.connect(*credentials, wait=True)
    connection.subscribe("/queue/meal", id="1")
    yield connection, bodies
    connection.disconnect()


def test_activemq_holds_a_scheduled_message_back(tmp_path):
    credentials = ("daybell", '#{1+1} <&"> ${x}')
    with (
        ActiveMqServer(tmp_path / "a folder", credentials=credentials) as broker,
        subscribed(broker, *credentials) as (connection, bodies),
    ):
        for body, delay in [("tomorrow", 86_400_000), ("soon", 500)]:
            connection.send("/queue/meal", body, headers={"AMQ_SCHEDULED_DELAY": delay, "persistent": "true"})
        connection.send("/queue/meal", "now")

        assert {bodies.get(timeout=30), bodies.get(timeout=30)} == {"now", "soon"}
        with pytest.raises(ServerError, match="Stop or kill it"):
            broker.wipe()


PARENT = """
import pathlib, sys, threading
from daybell.local.servers import MongoServer
server = MongoServer(pathlib.Path(sys.argv[1]))
starter = threading.Thread(target=server.start)
starter.start()
starter.join()
server.freeze()
print(server.pid, flush=True)
sys.stdin.read()
"""


def alive_in_group(group):
    listing = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True)
    return [row for row in map(str.split, listing.splitlines()) if row[0] == group and row[1][0] != "Z"]


def test_no_process_is_left_when_the_parent_is_killed(tmp_path):
    command = [sys.executable, "-c", PARENT, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        group = parent.stdout.readline().strip()
        assert len(alive_in_group(group)) == 2  # The server and its watchdog.
        parent.kill()

    deadline = time.monotonic() + 30
    while alive_in_group(group) and time.monotonic() < deadline:
        continue
    assert alive_in_group(group) == []


@pytest.mark.parametrize(
    ("name", "find"), [("DAYBELL_MONGOD", find_mongod), ("ACTIVEMQ_HOME", find_activemq)]
)
def test_a_wrong_location_is_named(name, find, tmp_path, monkeypatch):
    monkeypatch.setenv(name, str(tmp_path))

    with pytest.raises(ServerError, match=name):
        find()


def test_without_the_local_extra_the_error_says_to_install_it(tmp_path, monkeypatch):
    monkeypatch.delenv("DAYBELL_MONGOD", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DAYBELL_CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rattler", None)

    with pytest.raises(ServerError, match=r"daybell\[local\]"):
        find_mongod()
