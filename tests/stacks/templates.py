"""Reads an environment's synthesized templates, and resolves their references as CloudFormation would.

A reference resolves to the resource's logical id, unless a value is given for it.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
NESTED = "AWS::CloudFormation::Stack"
PSEUDO = {"AWS::Partition": "aws", "AWS::Region": "eu-west-1", "AWS::AccountId": "123456789012"}


class Series(NamedTuple):
    namespace: str
    name: str
    dimensions: frozenset
    """(name, value) pairs. A value of None matches any value, as in a CloudWatch search."""

    def matches(self, emitted):
        wanted, given = dict(self.dimensions), dict(emitted.dimensions)
        same_values = all(value in (None, given.get(name)) for name, value in wanted.items())
        return self[:2] == emitted[:2] and wanted.keys() == given.keys() and same_values


class Environment:
    """One environment's three templates. `known` maps `LogicalId` or `LogicalId.Attribute` to a value."""

    def __init__(self, assembly, name, known=()):
        self.assembly, self.name = assembly, name
        self._known = PSEUDO | dict(known)
        self.paths = [assembly / f"daybell-{name}-{stack}.template.json" for stack in ("base", "service")]
        self.base, self.service = (json.loads(path.read_text()) for path in self.paths)
        (nested,) = (each for each in self.service["Resources"].values() if each["Type"] == NESTED)
        self.paths.append(*assembly.glob(f"daybell{name}serviceApiRoutes*.nested.template.json"))
        self.routes = json.loads(self.paths[-1].read_text())
        self._passed_to_routes = nested["Properties"]["Parameters"]
        self.resources = self.base["Resources"] | self.routes["Resources"] | self.service["Resources"]

    def all(self, kind):
        """Returns the properties of each resource of a kind, by logical id."""
        return {
            logical_id: self.resolve(resource.get("Properties", {}))
            for logical_id, resource in self.resources.items()
            if resource["Type"].removeprefix("AWS::") == kind
        }

    def each(self, kind):
        return list(self.all(kind).values())

    def only(self, kind):
        (properties,) = self.each(kind)
        return properties

    def output(self, name):
        return self.resolve((self.base["Outputs"] | self.service["Outputs"])[name]["Value"])

    def functions(self):
        """Returns Daybell's functions by logical id, without those behind the custom resources."""
        return {key: each for key, each in self.all("Lambda::Function").items() if "Layers" in each}

    def statements(self, function):
        return self.statements_of(role_of(function))

    def statements_of(self, role):
        attached = [policy for policy in self.each("IAM::Policy") if role in policy["Roles"]]
        policies = [*self.all("IAM::Role")[role].get("Policies", []), *attached]
        return [statement for policy in policies for statement in policy["PolicyDocument"]["Statement"]]

    def widgets(self):
        return json.loads(self.only("CloudWatch::Dashboard")["DashboardBody"])["widgets"]

    def watched(self):
        """Returns every series that the dashboard or an alarm uses."""
        graphed = {series for widget in self.widgets() for series in graphed_by(widget)}
        return graphed | {series for alarm in self.each("CloudWatch::Alarm") for series in watched_by(alarm)}

    def resolve(self, value):
        match value:
            case {"Ref": name}:
                return self._referred_to(name)
            case {"Fn::GetAtt": [name, attribute]}:
                return self._known.get(f"{name}.{attribute}", f"{name}.{attribute}")
            case {"Fn::Split": [separator, text]}:
                return self.resolve(text).split(separator)
            case {"Fn::Select": [index, {"Fn::Split": _} as parts]}:
                return self.resolve(parts)[index]
            case {"Fn::Join": [separator, parts]}:
                return separator.join(listed(self.resolve(parts)))
            case {"Fn::Base64": text}:
                return self.resolve(text)
            case dict():
                return {key: self.resolve(inner) for key, inner in value.items()}
            case list():
                return [self.resolve(inner) for inner in value]
        return value

    def _referred_to(self, name):
        if name in self.service["Parameters"]:
            return self._parameter(self.service["Parameters"][name]["Default"])
        if name in self._passed_to_routes:
            return self.resolve(self._passed_to_routes[name])
        return self._known.get(name, name)

    def _parameter(self, path):
        return next(each["Value"] for each in self.each("SSM::Parameter") if each["Name"] == path)


def role_of(function):
    return function["Role"].rpartition("/")[2]


def listed(value):
    return value if isinstance(value, list) else [value]


def graphed_by(widget):
    for row in widget["properties"].get("metrics", []):
        if words := [word for word in row if isinstance(word, str)]:
            yield Series(*words[:2], frozenset(zip(words[2::2], words[3::2], strict=True)))
        elif "SEARCH" in row[0]["expression"]:
            yield _searched(row[0]["expression"])


def watched_by(alarm):
    queried = [query["MetricStat"]["Metric"] for query in alarm.get("Metrics", []) if "MetricStat" in query]
    for metric in queried or [alarm]:
        dimensions = frozenset((each["Name"], each["Value"]) for each in metric["Dimensions"])
        yield Series(metric["Namespace"], metric["MetricName"], dimensions)


def _searched(expression):
    namespace, *names = re.search(r"\{(.*?)\}", expression)[1].split(",")
    terms = dict(re.findall(r'(\w+)="(.*?)"', expression))
    assert terms.keys() <= {"MetricName", *names}
    return Series(namespace, terms["MetricName"], frozenset((name, terms.get(name)) for name in names))
