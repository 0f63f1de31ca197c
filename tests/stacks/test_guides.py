"""docs/deploy.md and docs/runbook.md describe the stacks as they are."""

import json
import re

import pytest

from stacks.environment_settings import Domain, EnvironmentSettings, ExistingVpc, Jwt, read_deployments
from tests.stacks.templates import ROOT

GUIDES = {name: (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("deploy.md", "runbook.md")}


def section(guide, title):
    return GUIDES[guide].partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def anchors(text):
    return {title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.+)$", text, re.MULTILINE)}


def first_column(text):
    return set(re.findall(r"^\| `([\w.]+)` \|", text, re.MULTILINE))


def test_alarms_and_the_runbooks_sections_match_one_to_one(guest):
    links = {alarm["AlarmDescription"].split()[-1] for alarm in guest.each("CloudWatch::Alarm")}
    assert links == {f"docs/runbook.md#{anchor}" for anchor in anchors(section("runbook.md", "Alarms"))}


@pytest.mark.parametrize("guide", GUIDES)
def test_every_link_to_a_section_of_either_guide_finds_it(guide):
    links = re.findall(r"\]\((deploy\.md|runbook\.md|)#([\w-]+)\)", GUIDES[guide])
    assert links
    assert [anchor for page, anchor in links if anchor not in anchors(GUIDES[page or guide])] == []


def test_the_table_of_settings_has_every_setting_and_no_other():
    models = {"": EnvironmentSettings, "existingVpc.": ExistingVpc, "jwt.": Jwt, "domain.": Domain}
    names = {
        prefix + field.alias for prefix, model in models.items() for field in model.model_fields.values()
    }
    assert first_column(section("deploy.md", "Settings")) == names - {"existingVpc", "jwt", "domain"}


def test_the_example_environment_is_valid():
    example = json.loads(re.search(r"```json\n(.*?)```", GUIDES["deploy.md"], re.DOTALL)[1])
    (deployment,) = read_deployments({"environment": "dev", "environments": {"dev": example}})
    assert deployment.jwt.audience == ("my-app",)


def test_the_table_of_outputs_has_those_that_a_person_needs(reviewed):
    outputs = reviewed.base["Outputs"] | reviewed.service["Outputs"]
    described = {name for name, output in outputs.items() if "Description" in output}
    assert first_column(section("deploy.md", "4. Deploy")) == described - {"BrokerUrls"}


def test_every_resource_that_the_runbook_names_exists(prod):
    named = set(re.findall(r"daybell-prod-[\w-]*\w", GUIDES["runbook.md"]))
    assert named - set(re.findall(r"daybell-prod-[\w-]+", json.dumps(prod.resources))) == set()
