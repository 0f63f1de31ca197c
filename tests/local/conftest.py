import pytest


@pytest.fixture
def mongod_that_hangs(tmp_path):
    """The environment in which a start never ends."""
    program = tmp_path / "hanging-mongod"
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)
    return {"DAYBELL_MONGOD": str(program)}
