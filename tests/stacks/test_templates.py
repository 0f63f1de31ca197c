import json
import re
from fnmatch import fnmatchcase

import pytest
from cfnlint.api import ManualArgs, lint_by_config

from daybell.adapters.push.expo import CONNECT_TIMEOUT_SECONDS
from daybell.api.app import resolver, routes
from daybell.domain.queues import QUEUES
from daybell.settings import CONSUMER_BATCH_SIZE, QUEUE_POLICY, TIMEOUTS, Settings
from tests.stacks.templates import listed, role_of

NAMES = {"FunctionName", "BrokerName", "LogGroupName", "AlarmName", "DashboardName", "TopicName", "Name"}


def allowed(environment, function, action):
    statements = [each for each in environment.statements(function) if each["Effect"] == "Allow"]
    return {
        one for each in statements if action in listed(each["Action"]) for one in listed(each["Resource"])
    }


def authorization_types(environment):
    return {each["RouteKey"]: each["AuthorizationType"] for each in environment.each("ApiGatewayV2::Route")}


def test_cfn_lint_finds_nothing(dev, prod, guest, reviewed):
    """A service stack takes seconds to lint, so only two are. Between them they have every kind of resource."""
    paths = [dev.paths[0], guest.paths[0], *prod.paths, *reviewed.paths]
    assert lint_by_config(ManualArgs(templates=list(map(str, paths)), regions=["eu-west-1"])) == []


def test_cdk_nag_finds_nothing_and_each_exception_gives_its_reason(assembly, prod):
    reports = json.loads((assembly / "validation-report.json").read_text())["pluginReports"]
    assert [violation for report in reports for violation in report["violations"]] == []
    metadata = [resource["Metadata"].get("cdk_nag", {}) for resource in prod.resources.values()]
    exceptions = [rule for each in metadata for rule in each.get("rules_to_suppress", [])]
    ours = [rule for rule in exceptions if rule["id"].startswith("AwsSolutions-")]
    assert {re.match(r"AwsSolutions-(\w+)", rule["id"])[1] for rule in ours} == {
        "APIG4",
        "IAM5",
        "L1",
        "SMG4",
    }
    assert all(len(rule["reason"].split()) > 5 for rule in ours)


def test_environments_in_one_account_share_no_name(dev, guest):
    def names(environment):
        resources = environment.resources.values()
        named = [(each["Type"], each.get("Properties", {})) for each in resources]
        return {
            (kind, environment.resolve(properties[key]))
            for kind, properties in named
            for key in NAMES & properties.keys()
            if not {"Ref", "Fn::GetAtt"} & set(properties[key])
        }

    assert ("AWS::Lambda::Function", "daybell-dev-api") in names(dev)
    assert names(dev) & names(guest) == set()


def test_only_the_environment_that_asks_is_protected_from_deletion(assembly):
    artifacts = json.loads((assembly / "manifest.json").read_text())["artifacts"]
    protected = {
        name for name, each in artifacts.items() if each.get("properties", {}).get("terminationProtection")
    }
    assert protected == {"daybell-prod-base", "daybell-prod-service"}


def test_the_service_stack_is_deployed_after_the_base_stack_and_destroyed_before_it(assembly):
    """CloudFormation doesn't enforce this order, because the service stack reads parameters and imports nothing."""
    artifacts = json.loads((assembly / "manifest.json").read_text())["artifacts"]
    assert "daybell-dev-base" in artifacts["daybell-dev-service"]["dependencies"]


def test_the_service_stack_reads_the_base_stack_afresh_at_each_deploy_and_once_for_each_value(environments):
    """The CDK's command line never skips a stack with a parameter of this type."""
    for environment in environments.values():
        assert not re.search("GetStackOutput|ImportValue", json.dumps(environment.service))
        read = {
            each["Default"]: each
            for name, each in environment.service["Parameters"].items()
            if name != "BootstrapVersion"
        }
        assert read.keys() == {each["Name"] for each in environment.each("SSM::Parameter")}
        assert {each["Type"] for each in read.values()} == {"AWS::SSM::Parameter::Value<String>"}


def test_each_function_has_its_own_role(dev):
    for function in dev.functions().values():
        assert role_of(function).startswith(
            function["FunctionName"].removeprefix("daybell-dev-").replace("-", "") + "role"
        )


def test_the_subnets_are_in_the_zones_that_are_named_and_a_single_broker_in_the_first(reviewed):
    zones = {key: each["AvailabilityZone"] for key, each in reviewed.all("EC2::Subnet").items()}
    assert set(zones.values()) == {"eu-west-1b", "eu-west-1c"}
    assert [zones[each] for each in reviewed.only("AmazonMQ::Broker")["SubnetIds"]] == ["eu-west-1c"]


def test_the_address_of_every_nat_is_an_output(dev, prod):
    for environment, count in ((dev, 1), (prod, 2)):
        used = [nat["AllocationId"].partition(".")[0] for nat in environment.each("EC2::NatGateway")]
        assert len(used) == count
        assert environment.output("NatAddresses").split(",") == used


def test_functions_and_broker_sit_in_subnets_that_go_out_through_a_nat(prod):
    tables = {route["RouteTableId"] for route in prod.each("EC2::Route") if "NatGatewayId" in route}
    links = prod.each("EC2::SubnetRouteTableAssociation")
    private = [link["SubnetId"] for link in links if link["RouteTableId"] in tables]
    assert prod.only("AmazonMQ::Broker")["SubnetIds"] == private
    assert all(function["VpcConfig"]["SubnetIds"] == private for function in prod.functions().values())


def test_an_existing_vpc_is_used_as_it_is(guest):
    assert not guest.each("EC2::VPC") + guest.each("EC2::Route") + guest.each("EC2::NatGateway")
    assert {group["VpcId"] for group in guest.each("EC2::SecurityGroup")} == {"vpc-0123abcd"}
    assert guest.only("AmazonMQ::Broker")["SubnetIds"] == ["subnet-0000000a"]
    for function in guest.functions().values():
        assert function["VpcConfig"]["SubnetIds"] == ["subnet-0000000a", "subnet-0000000b"]


def test_one_setting_picks_a_micro_broker_or_a_pair(dev, prod):
    single, pair = dev.only("AmazonMQ::Broker"), prod.only("AmazonMQ::Broker")
    assert (single["DeploymentMode"], single["HostInstanceType"]) == ("SINGLE_INSTANCE", "mq.t3.micro")
    assert (pair["DeploymentMode"], pair["HostInstanceType"]) == ("ACTIVE_STANDBY_MULTI_AZ", "mq.m5.large")
    assert (len(single["SubnetIds"]), len(pair["SubnetIds"])) == (1, 2)


def test_the_broker_starts_with_its_configuration_and_a_generated_password(dev):
    (configuration,), (secret,) = dev.all("AmazonMQ::Configuration"), dev.all("SecretsManager::Secret")
    broker, generated = (
        dev.only("AmazonMQ::Broker"),
        dev.only("SecretsManager::Secret")["GenerateSecretString"],
    )
    assert broker["Configuration"] == {"Id": f"{configuration}.Id", "Revision": f"{configuration}.Revision"}
    assert broker["Users"] == [
        {
            "Username": json.loads(generated["SecretStringTemplate"])["username"],
            "Password": f"{{{{resolve:secretsmanager:{secret}:SecretString:password::}}}}",
        }
    ]


def test_the_broker_admits_only_the_functions_and_the_poller(dev):
    broker = dev.only("AmazonMQ::Broker")
    (own,) = broker["SecurityGroups"]
    (functions,) = {
        group for each in dev.functions().values() for group in each["VpcConfig"]["SecurityGroupIds"]
    }
    rules = dev.each("EC2::SecurityGroupIngress")
    admitted = {
        (rule["GroupId"], rule["SourceSecurityGroupId"], rule["FromPort"], rule["ToPort"]) for rule in rules
    }
    assert admitted == {(own, functions, 61614, 61614), (own, own, 61617, 61617)}
    assert not any("SecurityGroupIngress" in group for group in dev.each("EC2::SecurityGroup"))
    assert broker["PubliclyAccessible"] is False


def test_roles_outlive_the_network_interfaces_that_they_must_remove(dev):
    roles = {role_of(function) for function in dev.functions().values()}
    assert len(roles) == len(dev.functions())
    for group in dev.all("EC2::SecurityGroup"):
        assert roles <= set(dev.resources[group]["DependsOn"])


def test_functions_are_arm_python_on_one_layer_with_the_timeouts_that_the_code_counts_on(prod):
    for function in prod.functions().values():
        assert (function["Runtime"], function["Architectures"]) == ("python3.13", ["arm64"])
        assert function["Layers"] == list(prod.all("Lambda::LayerVersion"))
        assert function["Timeout"] == TIMEOUTS[function["FunctionName"].split("-")[2]].total_seconds()


def test_the_api_function_outlasts_a_doctors_check_that_hangs_and_ends_before_the_gateway_gives_up(prod):
    (api,) = (each for each in prod.functions().values() if each["FunctionName"] == "daybell-prod-api")
    settings, exchanges = Settings(), 1 + 2 * 2  # the open connection, then a login and a send on each broker
    assert CONNECT_TIMEOUT_SECONDS + settings.expo_timeout_seconds < api["Timeout"]
    assert exchanges * settings.broker_timeout_seconds < api["Timeout"] < 30


def test_every_log_expires(prod):
    groups = prod.all("Logs::LogGroup")
    assert {group["RetentionInDays"] for group in groups.values()} == {90, 400}
    assert all(each["LoggingConfig"]["LogGroup"] in groups for each in prod.each("Lambda::Function"))


def test_each_partition_has_a_mapping_to_a_copy_of_its_queues_consumer_and_the_first_keeps_its_own(
    dev, guest
):
    mappings, functions = guest.all("Lambda::EventSourceMapping"), guest.functions()
    consumers = {each["Queues"][0]: functions[each["FunctionName"]] for each in mappings.values()}
    assert sorted(consumers) == sorted([*QUEUES, "meal-2", "meal-3"])
    for partition, consumer in consumers.items():
        original = consumers[partition.partition("-")[0]]
        assert consumer == original | {"FunctionName": f"daybell-guest-consumer-{partition}"}
    assert dev.all("Lambda::EventSourceMapping").keys() < mappings.keys()
    assert consumers["safety"]["Environment"]["Variables"]["DAYBELL_PARTITIONS"] == '{"meal": 3}'


def test_no_setting_changes_the_brokers_configuration_as_that_would_restart_it(environments):
    (configuration,) = {each.only("AmazonMQ::Configuration")["Data"] for each in environments.values()}
    assert 'physicalName="meal-10"' in configuration
    assert QUEUE_POLICY in configuration


def test_the_largest_settings_stay_within_the_quotas_of_cloudformation_and_of_every_region(largest):
    assert len(largest.service["Resources"]) <= 500
    assert (
        len(largest.each("ApiGatewayV2::Route")) <= 300
    )  # API Gateway's quota, which the nested stack has room for
    assert largest.paths[1].stat().st_size <= 1_000_000
    assert largest.only("ApiGatewayV2::Stage")["DefaultRouteSettings"]["ThrottlingBurstLimit"] == 1250


def test_cloudformation_refuses_a_region_other_than_that_of_a_settings_arn(dev, guest):
    for template in (guest.base, guest.service):
        (assertion,) = template["Rules"]["Region"]["Assertions"]
        assert assertion["Assert"] == {"Fn::Equals": [{"Ref": "AWS::Region"}, "eu-west-1"]}
        assert "secretsKeyArn is in eu-west-1" in assertion["AssertDescription"]
    assert "Region" not in dev.base["Rules"]


def test_only_the_api_function_may_look_at_the_bus_and_the_key_for_the_doctor(dev, guest, reviewed):
    bus = "arn:aws:events:eu-west-1:123456789012:event-bus/health"
    key = reviewed.only("SNS::Topic")["KmsMasterKeyId"]
    for environment, action, arn in (
        (guest, "events:DescribeEventBus", bus),
        (reviewed, "kms:GetKeyPolicy", key),
    ):
        for function in environment.functions().values():
            is_api = function["FunctionName"].endswith("-api")
            assert allowed(environment, function, action) == ({arn} if is_api else set())
    named = [
        each["Environment"]["Variables"].get("DAYBELL_ALARM_KEY") for each in reviewed.functions().values()
    ]
    assert list(filter(None, named)) == [key]
    assert not re.search("DescribeEventBus|kms:", json.dumps(dev.resources))


def test_each_queue_has_a_consumer_that_may_poll_it_before_the_mapping_is_made(prod):
    (broker,), (secret,) = prod.all("AmazonMQ::Broker"), prod.all("SecretsManager::Secret")
    mappings = prod.each("Lambda::EventSourceMapping")
    assert [mapping["Queues"] for mapping in mappings] == [[queue] for queue in QUEUES]
    assert len({mapping["FunctionName"] for mapping in mappings}) == len(QUEUES)
    for mapping in mappings:
        function = prod.functions()[mapping["FunctionName"]]
        (policy,) = prod.resources[mapping["FunctionName"]]["DependsOn"]
        assert "mq:DescribeBroker" in str(prod.resources[policy])
        assert (
            allowed(prod, function, "mq:DescribeBroker") == {mapping["EventSourceArn"]} == {f"{broker}.Arn"}
        )
        assert (
            allowed(prod, function, "ec2:DescribeVpcs")
            == allowed(prod, function, "ec2:DescribeSecurityGroups")
            == {"*"}
        )
        assert mapping["SourceAccessConfigurations"] == [{"Type": "BASIC_AUTH", "URI": secret}]
        assert (mapping["BatchSize"], mapping["MaximumBatchingWindowInSeconds"]) == (CONSUMER_BATCH_SIZE, 0)


@pytest.mark.parametrize(
    ("name", "needs"),
    [
        ("api", {"MONGO", "BROKER", "EXPO", "APNS"}),
        ("creator", {"MONGO", "BROKER"}),
        ("consumer-safety", {"MONGO", "BROKER", "EXPO", "APNS"}),
        ("receipts", {"MONGO", "BROKER", "EXPO"}),
        ("sweeper", {"MONGO", "BROKER"}),
    ],
)
def test_a_function_may_read_the_secrets_that_it_needs_and_no_other(prod, name, needs):
    (function,) = (
        each for each in prod.functions().values() if each["FunctionName"] == f"daybell-prod-{name}"
    )
    named = {key: value for key, value in function["Environment"]["Variables"].items() if "SECRET" in key}
    assert named.keys() == {f"DAYBELL_{need}_SECRET" for need in {*needs, "APNS"}}
    by_name = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:{}-??????"
    needed = {need: named[f"DAYBELL_{need}_SECRET"] for need in needs}
    arns = {value if need == "BROKER" else by_name.format(value) for need, value in needed.items()}
    assert allowed(prod, function, "secretsmanager:GetSecretValue") == arns


def test_every_function_knows_the_direct_providers_and_only_those_that_send_may_read_their_keys(dev, guest):
    for function in guest.functions().values():
        variables = function["Environment"]["Variables"]
        assert (variables["DAYBELL_APNS_RATE_LIMIT"], variables["DAYBELL_FCM_RATE_LIMIT"]) == (
            "10000",
            "4000",
        )
        may_read = variables["DAYBELL_FCM_SECRET"] in allowed(
            guest, function, "secretsmanager:GetSecretValue"
        )
        assert may_read == (function["FunctionName"].split("-")[2] in ("api", "consumer"))
    assert not re.search("APNS|FCM|Direct", json.dumps(dev.service))


def test_a_secret_can_be_given_by_arn_and_under_the_customers_key(guest):
    for function in guest.functions().values():
        secret = function["Environment"]["Variables"]["DAYBELL_MONGO_SECRET"]
        assert secret in allowed(guest, function, "secretsmanager:GetSecretValue")
        assert allowed(guest, function, "kms:Decrypt") == {"arn:aws:kms:eu-west-1:123456789012:key/0b1c2d3e"}


def test_each_function_that_has_events_may_publish_to_the_bus_if_there_is_one(dev, guest):
    for function in guest.functions().values():
        publishes = not function["FunctionName"].endswith("creator")
        buses = [arn.rpartition(":")[2] for arn in allowed(guest, function, "events:PutEvents")]
        assert buses == ["event-bus/health"] * publishes
        variables = function["Environment"]["Variables"]
        assert variables.get("DAYBELL_EVENT_BUS") == ("health" if publishes else None)
        assert variables["DAYBELL_ANSWER_RETENTION_DAYS"] == "800"
    assert "PutEvents" not in json.dumps(dev.service)


def test_only_the_sweeper_may_invoke_functions_and_only_the_consumers(prod):
    arn = "arn:aws:lambda:eu-west-1:123456789012:function:"
    for function in prod.functions().values():
        prefix = function["Environment"]["Variables"].get("DAYBELL_CONSUMER_PREFIX")
        assert bool(prefix) == function["FunctionName"].endswith("sweeper")
        consumers = {arn + prefix + queue for queue in QUEUES} if prefix else set()
        assert allowed(prod, function, "lambda:InvokeFunction") == consumers


def test_lambda_repeats_no_asynchronous_invocation_of_a_consumer_and_drops_it_at_the_next_sweep(prod):
    configs = {each["FunctionName"]: each for each in prod.each("Lambda::EventInvokeConfig")}
    for mapping in prod.each("Lambda::EventSourceMapping"):
        config = configs[mapping["FunctionName"]]
        assert (config["MaximumRetryAttempts"], config["MaximumEventAgeInSeconds"]) == (0, 120)


def test_no_secrets_value_reaches_the_service_stack(prod):
    assert "{{resolve:" not in json.dumps(prod.service)


def test_whatever_a_role_may_do_everywhere_is_denied_to_the_functions_own_code(guest):
    for function in guest.functions().values():
        allow, deny = (each for each in guest.statements(function) if each["Resource"] == "*")
        assert (deny["Effect"], deny["Action"]) == ("Deny", allow["Action"])
        arn = f"arn:aws:lambda:eu-west-1:123456789012:function:{function['FunctionName']}"
        assert fnmatchcase(arn, deny["Condition"]["ArnLike"]["lambda:SourceFunctionArn"])


def test_every_scheduled_function_and_shard_has_a_schedule_whose_role_may_invoke_it(prod):
    scheduled = []
    for schedule in prod.each("Scheduler::Schedule"):
        target = schedule["Target"]
        name = prod.functions()[target["Arn"].removesuffix(".Arn")]["FunctionName"]
        assert f":function:{name}'" in str(prod.all("IAM::Role")[target["RoleArn"].removesuffix(".Arn")])
        scheduled.append((name, schedule["ScheduleExpression"], json.loads(target["Input"])))
    assert scheduled == [
        ("daybell-prod-creator", "rate(5 minutes)", {"shard": 0, "shards": 2}),
        ("daybell-prod-creator", "rate(5 minutes)", {"shard": 1, "shards": 2}),
        ("daybell-prod-receipts", "rate(5 minutes)", {}),
        ("daybell-prod-sweeper", "rate(2 minutes)", {}),
    ]


def test_the_routes_are_those_that_the_handler_serves_and_only_health_is_open(prod):
    app = resolver()
    served = [(route.method, route.path) for route in (*app._static_routes, *app._dynamic_routes)]
    keys = {method + " " + re.sub(r"<(\w+)>", r"{\1}", path).rstrip("/") for method, path in served}
    assert authorization_types(prod).keys() == keys
    for key, authorization_type in authorization_types(prod).items():
        assert authorization_type == (
            "NONE" if key == "GET /health" else "JWT" if " /v1/me" in key else "AWS_IAM"
        )
    assert prod.only("ApiGatewayV2::Authorizer")["JwtConfiguration"] == {
        "Issuer": "https://login.example.com",
        "Audience": ["app"],
    }


def test_the_scopes_guard_each_of_the_apps_routes_and_no_other(prod, largest):
    for route in prod.each("ApiGatewayV2::Route"):
        assert route.get("AuthorizationScopes") == (["reminders"] if " /v1/me" in route["RouteKey"] else None)
    assert not any("AuthorizationScopes" in route for route in largest.each("ApiGatewayV2::Route"))


def test_without_an_issuer_the_apps_routes_are_not_deployed(dev, prod):
    assert authorization_types(dev) == {
        key: authorization_type
        for key, authorization_type in authorization_types(prod).items()
        if authorization_type != "JWT"
    }
    assert dev.each("ApiGatewayV2::Authorizer") == []


def test_all_routes_share_one_integration_and_each_stacks_routes_one_permission(prod):
    (api,), (integration,) = prod.all("ApiGatewayV2::Api"), prod.all("ApiGatewayV2::Integration")
    assert {(each["ApiId"], each["Target"]) for each in prod.each("ApiGatewayV2::Route")} == {
        (api, f"integrations/{integration}")
    }
    assert [f":{api}/" in each["SourceArn"] for each in prod.each("Lambda::Permission")] == [True, True]
    assert prod.only("ApiGatewayV2::Integration")["PayloadFormatVersion"] == "2.0"


@pytest.mark.parametrize(
    ("output", "prefixes"),
    [("BackendPolicyArn", "/v1/users/"), ("OperatorPolicyArn", ("/v1/users/", "/v1/admin/"))],
)
def test_a_callers_policy_allows_its_prefixes_and_no_other(prod, output, prefixes):
    (statement,) = prod.all("IAM::ManagedPolicy")[prod.output(output)]["PolicyDocument"]["Statement"]
    patterns = [arn.partition("/")[2] for arn in listed(statement["Resource"])]
    for method, path in [*routes(), ("PUT", "/v1/elsewhere/v1/users/u1")]:
        matched = any(fnmatchcase(f"$default/{method}{path}", pattern) for pattern in patterns)
        assert matched == path.startswith(prefixes)


def test_the_api_is_throttled_and_its_access_log_names_no_path_or_caller(dev):
    stage = dev.only("ApiGatewayV2::Stage")
    assert stage["DefaultRouteSettings"] == {"ThrottlingRateLimit": 100, "ThrottlingBurstLimit": 200}
    logged = stage["AccessLogSettings"]["Format"]
    assert "$context.routeKey" in logged
    assert not re.search(r"path|identity|claims", logged, re.IGNORECASE)
