import pytest


@pytest.fixture
def mongod_that_hangs(tmp_path):
    """Environment variables that replace mongod with a program that never becomes ready."""
    program = tmp_path / "hanging-mongod"
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)
    return {"DAYBELL_MONGOD": str(program)}
