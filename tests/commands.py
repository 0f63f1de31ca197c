"""Fixtures that run the real commands against a World, over HTTP."""

import io
import json
import socket
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest
import typer

from daybell.cli.main import app, main
from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import invoke
from daybell.local.dev.exchange import Response
from daybell.local.dev.front import Front


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        """Everything that was printed, with whitespace collapsed so that wrapping and padding don't matter."""
        return " ".join((self.out + self.err).split())


def run_command(*arguments):
    """Runs the command line in this process, which saves a second of imports each time."""
    out, err = io.StringIO(), io.StringIO()
    argv = mock.patch.object(sys, "argv", ["daybell", *map(str, arguments)])
    with argv, redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
        main()
    return Ran(ended.value.code, out.getvalue(), err.getvalue())


def loaded_commands():
    group = typer.main.get_command(app)
    return {name: group.resolve_command(None, [name])[1] for name in group.commands}


@pytest.fixture
def closed_port():
    """A loopback port that refuses connections: it is bound, but nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def serve():
    """Returns a function that serves a world's API over HTTP and returns its URL."""

    def respond(world):
        return lambda request: Response.of_handler(invoke("api", http_event(*request), world.services))

    with ExitStack() as stack:
        yield lambda world: stack.enter_context(Front(0, respond(world), world.clock.now)).url


@pytest.fixture
def command(monkeypatch):
    """Returns a function that runs a command against a URL."""
    # Metrics would be printed in the middle of a command's JSON.
    monkeypatch.setenv("POWERTOOLS_METRICS_DISABLED", "true")

    return lambda url, *arguments: run_command(*arguments, "--url", url)


@pytest.fixture
def daybell(serve, command):
    """Returns a function that runs a command against a world, as in `daybell(world, "status", "--json")`."""
    urls = {}

    def run(world, *arguments):
        if world not in urls:
            urls[world] = serve(world)
        return command(urls[world], *arguments)

    return run
