"""The service stack: the functions, their triggers, the API and the monitoring. It holds no state."""

from pathlib import Path

from aws_cdk import App, CfnOutput, Environment, Stack

from stacks.alarms import Alarms
from stacks.api import Api
from stacks.base import BaseStack
from stacks.dashboard import Dashboard
from stacks.environment_settings import Deployment
from stacks.function_specs import ALL_FUNCTIONS, API, CONSUMERS, SWEEPER
from stacks.functions import Function, Layer
from stacks.metrics import Metrics
from stacks.migration import Migration
from stacks.schedules import Schedules


class ServiceStack(Stack):
    def __init__(
        self, app: App, *, deployment: Deployment, env: Environment, base: BaseStack, layer: Path
    ) -> None:
        description = f"Daybell {deployment.environment}: functions, API, dashboard and alarms"
        super().__init__(app, f"{deployment.prefix}-service", env=env, description=description)
        core = Layer(self, deployment=deployment, archive=layer)
        functions = {
            spec: Function(self, deployment=deployment, spec=spec, base=base, layer=core)
            for spec in ALL_FUNCTIONS
        }
        # The API is updated last, so that it accepts nothing that the other functions can't handle yet.
        functions[API].function.node.add_dependency(
            *(each.function for spec, each in functions.items() if spec != API)
        )
        for spec in CONSUMERS:
            functions[spec].consume(base.broker)
        Schedules(self, deployment=deployment, functions=functions)
        Migration(self, deployment=deployment, sweeper=functions[SWEEPER], layer=core)
        api = Api(self, deployment=deployment, handler=functions[API].function)

        metrics = Metrics(deployment, base.broker, api.http)
        alarms = Alarms(self, deployment=deployment, metrics=metrics)
        dashboard = Dashboard(self, deployment=deployment, metrics=metrics, alarms=alarms.alarms)

        for name, value, meaning in (
            ("ApiUrl", api.http.api_endpoint, "For the app, the backend and daybell --url"),
            ("BackendPolicyArn", api.backend_policy.managed_policy_arn, "Allows /v1/users"),
            ("OperatorPolicyArn", api.operator_policy.managed_policy_arn, "Allows /v1/users and /v1/admin"),
            ("AlarmTopicArn", alarms.topic.topic_arn, "Subscribe your pager to this"),
            ("DashboardUrl", dashboard.url, "Are reminders going out on time?"),
        ):
            CfnOutput(self, name, value=value, description=meaning)
