"""Secrets Manager, as moto plays it."""

import boto3
import pytest
from moto import mock_aws

from daybell import wiring
from daybell.adapters import aws_client
from daybell.adapters import secrets as adapter
from daybell.adapters.secrets import Secrets
from daybell.domain.errors import UnavailableError
from daybell.local.simulate.simulation import VirtualClock
from daybell.settings import Settings
from tests.world import at

KEEP_FOR = Settings().secret_refresh


@pytest.fixture
def manager():
    with mock_aws():
        adapter._provider.cache_clear()
        client = boto3.client("secretsmanager")
        client.create_secret(Name="expo", SecretString="first")
        yield client
    adapter._provider.cache_clear()


def delete(manager):
    manager.delete_secret(SecretId="expo")


def spoil(manager):
    manager.put_secret_value(SecretId="expo", SecretString='{"tokn": "second"}')


def test_a_rotated_secret_is_in_use_after_five_minutes(manager):
    clock = VirtualClock(at("09:00"))
    secrets = Secrets(clock)
    secrets.read("expo", "token", keep_for=KEEP_FOR)
    manager.put_secret_value(SecretId="expo", SecretString='{"token": "second"}')

    assert secrets.read("expo", "token", keep_for=KEEP_FOR) == ("first",)
    clock.sleep_until(at("09:05"))
    assert secrets.read("expo", "token", keep_for=KEEP_FOR) == ("second",)


def test_an_operator_whose_profile_assumes_a_role_can_read_a_secret(manager, monkeypatch, tmp_path):
    config = tmp_path / "config"
    config.write_text(
        "[default]\nrole_arn = arn:aws:iam::123456789012:role/operator\nsource_profile = own\n"
        "[profile own]\naws_access_key_id = testing\naws_secret_access_key = testing\n"
    )
    with monkeypatch.context() as patch:
        patch.setenv("AWS_CONFIG_FILE", str(config))
        patch.delenv("AWS_ACCESS_KEY_ID")
        patch.setattr(aws_client, "_session", aws_client._session.__wrapped__)

        assert Secrets(VirtualClock(at("09:00"))).read("expo", "token", keep_for=KEEP_FOR) == ("first",)


def test_a_secret_that_was_never_read_has_no_last_good_value(manager):
    delete(manager)

    with pytest.raises(UnavailableError, match="Secrets Manager"):
        Secrets(VirtualClock(at("09:00"))).read("expo", "token", keep_for=KEEP_FOR)


@pytest.mark.parametrize("damage", [delete, spoil])
def test_after_a_failed_refresh_the_last_good_value_serves_and_is_counted(
    manager, make_world, monkeypatch, capsys, damage
):
    world = make_world(expo_secret="expo")
    monkeypatch.setattr(wiring, "_secrets", Secrets(world.clock))
    world.sandbox.access_token = "first"
    world.crowd(1, "09:00", "09:10")
    world.run_until("09:09")
    damage(manager)

    world.run_until("09:11")

    assert '"StaleSecrets":[1.0]' in capsys.readouterr().out
    assert world.tally() == {"success": 2}
