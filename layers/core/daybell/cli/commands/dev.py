"""`daybell dev`: the whole pipeline on this machine, until it is interrupted."""

import os
import sys
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn
from urllib.parse import urlsplit

import typer
from rich.text import Text

from daybell.cli.client import DEV_PORT
from daybell.cli.common import CommandError, err, out, printable
from daybell.domain.errors import ConfigError, RefusedError
from daybell.domain.providers import ProviderName

if TYPE_CHECKING:
    from daybell.local.dev import DevStack

commands = typer.Typer()

UseActiveMq = Annotated[
    bool, typer.Option("--activemq/--no-activemq", help="Without it, frames wait in an in-process queue.")
]

_PORT_HELP = f"0 picks a free one. Without this: {DEV_PORT}, or a free one if that is taken."
_CLOCK_HELP = "Start at this instant, such as 2027-01-15T07:00Z, on a clock that moves only when told."
_DIRECT_HELP = "Send the pushes for {} here with throwaway credentials, not to its sandbox."
_CONFIG_HELP = "Categories and templates. Without this: ./daybell.toml, or else the built-in ones."


@commands.command(epilog="Example: daybell dev --port 9000 --data-dir /tmp/daybell")
def dev(
    port: Annotated[int | None, typer.Option(min=0, max=65535, help=_PORT_HELP)] = None,
    data_dir: Annotated[Path, typer.Option(help="Where the data is kept between runs.")] = Path(".daybell"),
    clock: Annotated[str | None, typer.Option(metavar="INSTANT", help=_CLOCK_HELP)] = None,
    expo_url: Annotated[str | None, typer.Option(help="Send Expo's pushes here, not to its sandbox.")] = None,
    apns_url: Annotated[str | None, typer.Option(help=_DIRECT_HELP.format("APNs"))] = None,
    fcm_url: Annotated[str | None, typer.Option(help=_DIRECT_HELP.format("FCM"))] = None,
    events_url: Annotated[
        str | None, typer.Option(help="Post each event here, as EventBridge would.")
    ] = None,
    config: Annotated[Path | None, typer.Option(envvar="DAYBELL_CONFIG", help=_CONFIG_HELP)] = None,
    activemq: UseActiveMq = True,
) -> None:
    """Run the API, the pipeline and a page that shows the pushes, until Ctrl-C."""
    from daybell.local.dev import DevStack
    from daybell.local.dev.front import PortTakenError
    from daybell.local.dev.signals import interrupt_on_signals

    data_dir = Path(os.path.expanduser(data_dir))  # noqa: PTH111 (Path's raises for an unknown user.)
    make_stack = partial(
        DevStack,
        data_dir,
        clock=_validated_instant(clock),
        expo_url=_validated_url(expo_url, "--expo-url", "https://exp.host or http://127.0.0.1:9000"),
        apns_url=_validated_direct_url(apns_url, "--apns-url"),
        fcm_url=_validated_direct_url(fcm_url, "--fcm-url"),
        events_url=_validated_url(events_url, "--events-url", "http://127.0.0.1:3000/daybell"),
        config=config or _config_in_working_directory(),
        activemq=activemq,
        on_listening=lambda url: out.print(f"Starting Daybell at {url}"),
    )
    stack = make_stack(port=DEV_PORT if port is None else port)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        interrupt_on_signals()
        try:
            running.enter_context(stack)
        except PortTakenError:
            if port is not None:
                raise
            err.print(f"Port {DEV_PORT} is taken, so a free one is used.")
            stack = running.enter_context(make_stack(port=0))
        _print_ready(stack, data_dir)
        _keep_running(stack)
    if stack.busy:
        _exit_immediately()


def describe_broker(stack: "DevStack") -> str:
    from daybell.local.servers import find_activemq

    if stack.backends.activemq:
        return "ActiveMQ"
    return "an in-process queue" + (
        "" if stack.clock_start or find_activemq() else ", as ActiveMQ isn't installed"
    )


def _validated_instant(text: str | None) -> datetime | None:
    from daybell.api.models.fields import parse_instant

    try:
        return None if text is None else parse_instant(text)
    except RefusedError as error:
        raise CommandError(f"--clock: {error}") from None


def _validated_url(url: str | None, option: str, example: str) -> str | None:
    if url is None:
        return None
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.strip()
    raise CommandError(f"{option} must be an address such as {example}")


def _validated_direct_url(url: str | None, option: str) -> str | None:
    from daybell.adapters.push.direct.pool import Pool

    if url is None:
        return None
    try:
        Pool(url.strip(), None)  # It checks the address, and doesn't connect.
    except ConfigError as error:
        raise CommandError(f"{option}: {error}") from None
    return url.strip()


def _config_in_working_directory() -> Path | None:
    return path if (path := Path("daybell.toml")).exists() else None


def _describe_clock(stack: "DevStack") -> str:
    if not stack.clock_start:
        return "real time; with --clock you move it yourself"
    now = stack.services.clock.now()
    resumed = "" if now == stack.clock_start else ", where this data was left"
    return f"stopped at {now:%Y-%m-%d %H:%M} UTC{resumed}; move it on the page, or with POST /dev/clock"


def _describe_pushes(stack: "DevStack") -> str:
    places = [f"{name} to {url}" for name, url in stack.provider_urls.items()]
    if local := [name for name in ProviderName if name not in stack.provider_urls]:
        places.append(f"{', '.join(local)} to the sandbox: on the page, and at /dev/pushes")
    return "; ".join(places)


def _print_ready(stack: "DevStack", data_dir: Path) -> None:
    facts = {
        "API": "Authorization: Bearer dev-admin, or Bearer dev:<userId> under /v1/me",
        "Clock": _describe_clock(stack),
        "Pushes": _describe_pushes(stack),
        "Events": "at /dev/events" + (f", and posted to {stack.events_url}" if stack.events_url else ""),
        "Broker": describe_broker(stack),
        "MongoDB": stack.backends.mongo.uri,
        "Config": stack.services.settings.config or "built in",
        "Data": data_dir.absolute(),
    }
    out.print(Text.assemble("\nDaybell is ready: ", (stack.url, "bold cyan"), "\n"))
    for name, fact in facts.items():
        out.print(Text.assemble((f"  {name:9}", "dim"), printable(fact)), soft_wrap=True)
    out.print("\nCtrl-C stops it.")


def _keep_running(stack: "DevStack") -> NoReturn:
    while True:
        time.sleep(1)
        for name in stack.backends.revive():
            err.print(f"{name} had died, and is running again.")


def _exit_immediately() -> NoReturn:
    """Exits without waiting for threads.

    A normal exit would wait for a request to a provider, whose result can't be stored now that the servers have
    stopped.
    """
    sys.stdout.flush()
    os._exit(0)
