import filecmp
import re
from zipfile import ZipFile

import pytest

from stacks.layer import build_layer
from tests.stacks.templates import ROOT

_ELF_MACHINE = slice(18, 20)
_AARCH64 = (183).to_bytes(2, "little")
_PYC_FLAGS = slice(4, 8)
_UNCHECKED_HASH = (1).to_bytes(4, "little")


@pytest.fixture(scope="module")
def archive(dev):
    return dev.assembly / f"asset.{dev.only('Lambda::LayerVersion')['Content']['S3Key']}"


@pytest.fixture(scope="module")
def layer(archive):
    with ZipFile(archive) as opened:
        yield opened


def test_building_again_gives_the_same_bytes(archive, tmp_path):
    assert filecmp.cmp(build_layer(tmp_path / "layer.zip"), archive, shallow=False)


def test_it_holds_the_package_and_its_configuration_without_the_tools(layer):
    assert layer.read("python/daybell/daybell.toml") == (ROOT / "daybell.toml").read_bytes()
    assert "python/daybell/wiring.py" in layer.namelist()
    assert not [
        name for name in layer.namelist() if re.match("python/(daybell/(local|cli|cdk)|boto3|bin)/", name)
    ]


def test_every_binary_is_for_arm(layer):
    assert {layer.read(name)[_ELF_MACHINE] for name in layer.namelist() if name.endswith(".so")} == {_AARCH64}


def test_every_module_has_bytecode_that_lambda_takes_as_it_is(layer):
    for source in (name for name in layer.namelist() if name.endswith(".py")):
        folder, _, module = source.removesuffix(".py").rpartition("/")
        assert layer.read(f"{folder}/__pycache__/{module}.cpython-313.pyc")[_PYC_FLAGS] == _UNCHECKED_HASH


def test_it_is_within_lambdas_limit(layer):
    assert sum(entry.file_size for entry in layer.infolist()) < 250_000_000
