"""The rehearsal's steps: the life of a new environment, and the upgrade of one that each release deployed."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import permutations
from typing import Any

from daybell.adapters.audit_log import Action, read_writes
from daybell.operations.doctor.run_checks import run_checks
from stacks.function_specs import ALL_FUNCTIONS, CONSUMERS
from trials.lab import wait_until
from trials.rehearse.account import MISSING_SIZE, Account
from trials.rehearse.schemas import is_stateful
from trials.rehearse.traffic import Api, invoke, polling
from trials.upgrade.versions import FIRST_RELEASE, Version

_SECRET = "daybell/mongo"
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


class FailedError(Exception):
    """Daybell didn't do what a step expects."""


def expect(holds: object, claim: str, evidence: object = "") -> None:
    if not holds:
        raise FailedError(f"{claim}\n{str(evidence)[-3000:]}")
    print(f"  ok  {claim}", flush=True)


class Environment:
    def __init__(self, account: Account, name: str, version: Version, **settings: Any) -> None:
        self.account, self.name, self.version = account, name, version
        self.settings = {"mongoSecret": _SECRET} | settings
        self.audit_log = f"/aws/lambda/daybell-{name}-api"

    def cdk(self, claim: str, *arguments: str, fails_with: str = "") -> None:
        done = self.account.cdk(self.version, {self.name: self.settings}, *arguments)
        expect(bool(done.returncode) == bool(fails_with) and fails_with in done.stdout, claim, done.stdout)

    def deploy(self, claim: str, *arguments: str, fails_with: str = "", **changes: Any) -> None:
        self.settings |= changes
        self.cdk(claim, "deploy", "--all", "--require-approval=never", *arguments, fails_with=fails_with)

    def destroy(self) -> None:
        self.cdk("cdk destroy succeeds", "destroy", "--all", "--force")
        functions = self.account.client("lambda").list_functions()["Functions"]
        parameters = self.account.client("ssm").get_parameters_by_path(Path=f"/daybell-{self.name}")[
            "Parameters"
        ]
        left = [*self.account.stacks(self.name), *functions, *parameters]
        expect(not left, "no stack, function or parameter is left", left)

    def stateful(self) -> dict[tuple[str, str], str]:
        return {key: id_ for key, id_ in self.account.resources(self.name).items() if is_stateful(key[0])}

    def set_a_dose(self, user: str) -> None:
        statuses = Api(self.account, self.name).remind(user, timedelta(seconds=8))
        expect(statuses == [200, 200], "the API takes a device and a dose", statuses)

    def expect_its_push(self, user: str, title: str, claim: str) -> None:
        with polling(self.account, self.name):
            wait_until(lambda: bool(self.titles(user)), 60)
        expect(self.titles(user) == [title], claim, self.titles(user))

    def erase(self, user: str) -> None:
        api = Api(self.account, self.name)
        api.remind(user, timedelta(days=1))
        api.call("DELETE", f"/v1/users/{user}")

    def expect_in_the_audit_log(self, erased: list[str], claim: str) -> None:
        """Reads the log as `daybell restore` does."""
        entries = read_writes(self.audit_log, _LONG_AGO)
        found = [each.user_ids[0] for each in entries if (each.action, each.status) == (Action.ERASE, 204)]
        expect(found == erased, claim, entries)

    def expect_the_audit_log_to_outlive_a_destroy(self, erased: list[str]) -> None:
        self.destroy()
        groups = self.account.client("logs").describe_log_groups(logGroupNamePrefix=self.audit_log)[
            "logGroups"
        ]
        days = [each.get("retentionInDays") for each in groups]
        expect(
            days == [400], "the audit log's group is still there, and keeps its entries for 400 days", groups
        )
        self.expect_in_the_audit_log(erased, "it still has every erasure")

    def titles(self, user: str) -> list[str]:
        return [
            each.push["title"] for each in self.account.sandbox.accepted if f"[{user}]" in each.push["to"]
        ]


def tell(account: Account, releases: Mapping[str, Version], today: Version) -> None:
    account.client("secretsmanager").create_secret(Name=_SECRET, SecretString=account.mongo.uri)
    prod = Environment(account, "prod", today, terminationProtection=True)
    _first_deploy(prod)
    _use(prod)
    _bypass_the_broker(prod)
    _change_settings(prod)
    print("Tearing down")
    prod.cdk(
        "termination protection refuses cdk destroy", "destroy", "--all", "--force", fails_with="Protection"
    )
    prod.deploy("a deploy turns it off", terminationProtection=False)
    prod.expect_the_audit_log_to_outlive_a_destroy(["ana"])
    _deploy_again(prod)
    for commit, release in releases.items():
        print(f"An upgrade from {commit}")
        _upgrade(Environment(account, commit, release), today)


def _first_deploy(prod: Environment) -> None:
    print("A first deploy")
    prod.cdk("cdk bootstrap succeeds", "bootstrap")
    prod.deploy(
        "a broker size that the zone lacks fails it", brokerSize=MISSING_SIZE, fails_with="ROLLBACK_COMPLETE"
    )
    prod.deploy("the retry succeeds, although terminationProtection is set", brokerSize=None)
    health = Api(prod.account, prod.name).call("GET", "/health")
    expect(health == (200, {"status": "ok"}), "the deploy has set up the database", health)


def _use(prod: Environment) -> None:
    print("Using it")
    account, api = prod.account, Api(prod.account, prod.name)
    prod.set_a_dose("ana")
    prod.expect_its_push(
        "ana", "Warfarin", "the dose goes through ActiveMQ and a consumer to the Expo sandbox"
    )
    with polling(account, prod.name):
        for function in ("creator", "receipts", "sweeper"):
            invoke(account.client("lambda"), f"daybell-{prod.name}-{function}", {})
        failures = [check for check in run_checks(api, timedelta(seconds=60)) if check.result == "failed"]
    expect(not failures, "the scheduled functions run, and the doctor finds no fault", failures)
    api.call("DELETE", "/v1/users/ana%3Fx/devices/phone")
    statuses = [api.call(*call)[0] for call in (("DELETE", "/v1/users/ana?x"), ("GET", "/v1/users/ana"))]
    expect(statuses == [400, 200], "a ? in an id, or a query string, erases nobody", statuses)
    api.call("DELETE", "/v1/users/ana")
    prod.expect_in_the_audit_log(["ana"], "a plain DELETE erases, and the audit log has it")


def _bypass_the_broker(prod: Environment) -> None:
    print("Without the broker's trigger")

    def has_rung_after_a_sweep() -> bool:
        invoke(prod.account.client("lambda"), f"daybell-{prod.name}-sweeper", {})
        return bool(prod.titles("dee"))

    prod.set_a_dose("dee")
    has_rung = wait_until(has_rung_after_a_sweep, 120, every=5)
    expect(has_rung, "the sweeper invokes a consumer, which sends the dose")
    prod.set_a_dose("eve")
    prod.expect_its_push("eve", "Warfarin", "with the trigger back, the next dose goes through the broker")
    expect(prod.titles("dee") == ["Warfarin"], "the first dose hasn't rung again", prod.titles("dee"))


def _change_settings(prod: Environment) -> None:
    print("Changing settings")
    before = prod.stateful()
    prod.deploy(
        "a second deploy sets discreet, and adds a partition", discreet=True, partitions={"safety": 2}
    )
    expect(prod.stateful() == before, "it replaces nothing that holds state")
    protected = [stack["EnableTerminationProtection"] for stack in prod.account.stacks(prod.name).values()]
    expect(protected == [True, True], "both stacks are now protected", protected)
    prod.set_a_dose("ben")
    prod.expect_its_push("ben", "Important reminder", "the push is discreet")
    prod.deploy(
        "a change of network is refused at synth", vpcCidr="10.9.0.0/20", fails_with="vpcCidr differs"
    )
    del prod.settings["vpcCidr"]
    prod.deploy("a change to a broker pair goes ahead", broker="pair")
    functions = prod.account.client("lambda")
    sources = {
        each["EventSourceArn"].split(":")[6]
        for each in functions.list_event_source_mappings()["EventSourceMappings"]
    }
    expect(sources == {f"daybell-{prod.name}-pair"}, "every mapping reads the new broker", sources)
    prod.set_a_dose("cai")
    prod.expect_its_push("cai", "Important reminder", "a dose goes through it")


def _deploy_again(prod: Environment) -> None:
    print("Deploying again under the same name")
    prod.deploy("the same command succeeds")
    left_over, prod.audit_log = prod.audit_log, prod.account.output(prod.name, "AuditLogGroup")
    expect(
        prod.audit_log.startswith(f"{left_over}-"), "the new stack has a log group of its own", prod.audit_log
    )
    prod.erase("fay")
    prod.expect_in_the_audit_log(["ana", "fay"], "a restore would find the erasures of both stacks")
    prod.expect_the_audit_log_to_outlive_a_destroy(["ana", "fay"])


def _upgrade(old: Environment, today: Version) -> None:
    user = f"user-of-{old.name}"
    old.deploy("the release deploys")
    old.erase("gil")
    old.set_a_dose(user)
    before, old.version = old.stateful(), today
    old.deploy("today's code deploys over it")
    after = old.stateful()
    replaced = [key for key in before if after.get(key) != before[key]]
    expect(
        before and not replaced, f"none of the {len(before)} resources that must stay is replaced", replaced
    )
    _expect_the_order(old)
    status, _ = Api(old.account, old.name).call("GET", f"/v1/users/{user}/patients")
    expect(status == 200, "a route of the nested stack answers", status)
    old.expect_its_push(user, "Warfarin", "today's consumer sends the dose that the release enqueued")
    old.expect_the_audit_log_to_outlive_a_destroy([] if old.name == FIRST_RELEASE else ["gil"])


def _expect_the_order(upgraded: Environment) -> None:
    steps = {"Custom::FormatWait": "wait", "Custom::AWS": "migration"}
    resources = upgraded.account.resources(upgraded.name)
    names = {id_: steps[kind] for (kind, _), id_ in resources.items() if kind in steps}
    names |= {f"daybell-{upgraded.name}-{spec.name}": spec.code for spec in ALL_FUNCTIONS}
    order = [names[id_] for id_ in upgraded.account.updates(upgraded.name) if id_ in names]
    allowed = [
        ["consumer"] * len(CONSUMERS) + [*either_way, "wait", "api", "sweeper", "migration"]
        for either_way in permutations(("creator", "receipts"))
    ]
    expect(
        order in allowed, "the order is consumers, creator and receipts, wait, api, sweeper, migration", order
    )
