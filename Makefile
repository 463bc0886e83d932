BIN := .venv/bin
# One more than there are cores, as many of the slow tests wait: for a download, a retry or a time limit.
SLOW_WORKERS := $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))

.PHONY: demo install test test-slow test-matrix lint lock reference sandbox

demo: sandbox .venv/installed
	$(BIN)/fixmill -C demo-bench demo

install: sandbox
	@sh scripts/setup.sh tool

test: sandbox .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadscope -m "not slow"

test-slow: sandbox .venv/installed-dev
	$(BIN)/pytest -n $(SLOW_WORKERS) --dist loadscope -m "slow and not matrix"

test-matrix: sandbox .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadscope -m matrix

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed-dev
	$(BIN)/python scripts/reference.py

COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --generate-hashes \
	--no-annotate --custom-compile-command "make lock"

lock: .venv/installed-dev
	$(COMPILE) --group dev --all-extras -o requirements-dev.lock
	$(COMPILE) --group build --constraints requirements-dev.lock -o requirements.lock

# First wherever it is needed, so that its question does not come after a long wait.
sandbox:
	@sh scripts/setup.sh sandbox

.venv/installed: requirements.lock pyproject.toml
	@sh scripts/setup.sh venv requirements.lock
	@touch $@

.venv/installed-dev: requirements-dev.lock pyproject.toml
	@sh scripts/setup.sh venv requirements-dev.lock
	@touch .venv/installed $@
