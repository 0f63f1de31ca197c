import os
import random
import shutil
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from daybell.local.aws.runtime import keep_stdout_clear, stay_offline
from daybell.local.sandbox.direct import ApnsSandbox, DirectSandbox, FcmSandbox
from daybell.local.servers import ReplicaSet
from trials.bus import BusSandbox
from trials.chaos.alarms import judge_alarms
from trials.chaos.everyone import judge_everyone
from trials.chaos.loop_verdict import judge_loop
from trials.chaos.run import Run
from trials.lab import DIRECT_LATENCY_SECONDS, clock, open_lab
from trials.verdict.broker_loss import judge_broker_loss
from trials.verdict.report import report

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
console = Console(log_path=False)


@app.command()
def main(
    seed: Annotated[
        int | None, typer.Option(help="Replays that run's users, traffic and order of faults.")
    ] = None,
    users: Annotated[
        int, typer.Option(min=100, help="For each ten minutes of full traffic. Each has about 2.2 messages.")
    ] = 11_000,
    out: Annotated[Path, typer.Option(help="Where the result goes, as JSON.")] = Path("build/chaos.json"),
    quick: Annotated[
        bool, typer.Option("--quick", help="A trial of about seven minutes, with short outages.")
    ] = False,
    expo_only: Annotated[bool, typer.Option("--expo-only", help="Leaves out APNs and FCM.")] = False,
) -> None:
    """Injects each fault in turn, for about 40 minutes in all. Exits with 1 if a promise was broken."""
    began = clock.now()
    stay_offline()
    keep_stdout_clear()
    seed = random.randrange(10**6) if seed is None else seed
    folder = Path(tempfile.mkdtemp(prefix="daybell-chaos-"))
    options = f"--seed {seed} --users {users}" + " --quick" * quick + " --expo-only" * expo_only
    console.log(f'Replay with: make chaos ARGS="{options}". Logs and data: {folder}')
    with ExitStack() as stack:
        mongo, bus = (
            stack.enter_context(ReplicaSet(folder / "mongo")),
            stack.enter_context(BusSandbox(failed_share=0.05, seed=seed)),
        )
        os.environ.update(bus.variables)  # for this process and the workers
        direct = {} if expo_only else _start_direct_sandboxes(stack)
        urls = {f"{name}_url": sandbox.url for name, sandbox in direct.items()}
        lab = stack.enter_context(
            open_lab(folder, mongo.uri, receipt_delay_seconds=5, event_bus="chaos", **urls)
        )
        run = Run(lab, mongo, bus, direct, began, users, partial(console.log, markup=False))
        evidence, loop = run.play(random.Random(seed), quick=quick)
        about = {"seed": seed, "users": users, "quick": quick, "seconds": (clock.now() - began).seconds}
        more = [
            *judge_loop(loop),
            *judge_alarms(loop),
            *judge_broker_loss(evidence, loop.patients),
            *judge_everyone(evidence),
        ]
        holds = report(evidence, about, out, console, more)
    if not holds:
        raise typer.Exit(1)
    shutil.rmtree(folder)


def _start_direct_sandboxes(stack: ExitStack) -> dict[str, DirectSandbox]:
    apns, fcm = stack.enter_context(ApnsSandbox(clock.now)), stack.enter_context(FcmSandbox(clock.now))
    apns.latency = fcm.latency = DIRECT_LATENCY_SECONDS
    fcm.retry_after = 5  # With the usual minute, no outage could end within the verdict's 30 seconds.
    return {"apns": apns, "fcm": fcm}


if __name__ == "__main__":
    app()
