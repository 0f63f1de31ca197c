PYTHON ?= python3
BIN := .venv/bin
BENCH := build/bench-venv

# Nothing that make runs may reach AWS, a metadata address or a telemetry service.
export AWS_EC2_METADATA_DISABLED := true
export AWS_ACCESS_KEY_ID := testing
export AWS_SECRET_ACCESS_KEY := testing
export AWS_DEFAULT_REGION := us-east-1
export CDK_DISABLE_CLI_TELEMETRY := true

# Many images set this, and then each worker and each command that a test starts compiles Daybell again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo synth test pytest lint chaos soak sharded connections zones patient phones on-time guards importing migration upgrade rehearse sandboxes example sdk-example bench openapi lock

setup: .venv/installed
	@$(BIN)/python -m daybell.local.servers

.venv/installed: requirements-dev.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Daybell needs Python 3.11 or later: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check --no-deps -r requirements-dev.txt
	$(BIN)/pip install --no-deps --no-build-isolation -e .
	@touch $@

demo: setup
	$(BIN)/daybell demo

# The CDK asks AWS whose account it is whenever it finds credentials, even made-up ones, so it is shown none.
synth: .venv/installed
	@node=$$($(BIN)/python -m daybell.local.servers node) && export PATH="$$node:$$PATH" && \
	unset $$(env | grep -o '^AWS_[A-Z0-9_]*') && \
	export AWS_EC2_METADATA_DISABLED=true AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null && \
	npm install --loglevel=error --no-package-lock --no-audit --no-fund --no-update-notifier >/dev/null && \
	CDK_DISABLE_VERSION_CHECK=true node_modules/.bin/cdk synth --no-notices --no-lookups $(CDK_ARGS)

# Side by side, as mypy uses one core.
test: setup
	@$(MAKE) --no-print-directory -j2 lint pytest

pytest: setup
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The long runs, outside CI. Pass options as ARGS, such as: make chaos ARGS="--seed 7"
chaos soak sharded connections zones patient phones guards migration upgrade rehearse sandboxes: setup
	$(BIN)/python -m trials.$@ $(ARGS)

on-time: setup
	$(BIN)/python -m trials.phones.on_time $(ARGS)

importing: setup
	$(BIN)/python -m benchmarks.importing $(ARGS)

example: .venv/installed
	@node=$$($(BIN)/python -m daybell.local.servers node) && export PATH="$$node:$$PATH" && \
	cd client && npm run check-example

sdk-example: setup
	@node=$$($(BIN)/python -m daybell.local.servers node) && export PATH="$$node:$(abspath $(BIN)):$$PATH" && \
	cd sdk && npm ci --loglevel=error && npm run check-example

bench: setup $(BENCH)/installed
	$(BENCH)/bin/python -m benchmarks.bench $(ARGS)

# The benchmarks run on Lambda's version of Python, whichever one the machine has.
$(BENCH)/installed: .venv/installed benchmarks/requirements.txt
	folder=$$($(BIN)/python -c 'from daybell.local.servers import conda; print(conda.installed("python", "3.13"))') && \
	"$$folder/python" -m venv $(BENCH)
	$(BENCH)/bin/pip install --quiet --disable-pip-version-check --no-deps -r requirements-dev.txt -r benchmarks/requirements.txt
	$(BENCH)/bin/pip install --quiet --no-deps --no-build-isolation -e .
	@touch $@

openapi: .venv/installed
	$(BIN)/python -m daybell.api.openapi > docs/openapi.json
	@node=$$($(BIN)/python -m daybell.local.servers node) && export PATH="$$node:$$PATH" && \
	{ test -d client/node_modules || npm ci --prefix client; } && \
	npm run -s types --prefix client && npm run -s types --prefix sdk

lock:  # needs uv
	for name in layers/core/requirements requirements requirements-dev benchmarks/requirements trials/rehearse/requirements; do \
		uv pip compile -q --universal --python-version 3.11 --no-annotate \
			--custom-compile-command "make lock" $$name.in -o $$name.txt || exit 1; \
	done
