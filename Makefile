PYTHON ?= python3

BIN := .venv/bin
# The checks import the settings, which would otherwise create ./data and read the developer's database.
CHECK_ENV := DATA_DIR=.venv/check-data DATABASE_URL=

.PHONY: run test lint requirements

run: .venv/installed
	@$(BIN)/python manage.py demo
	@exec $(BIN)/python manage.py serve

test: .venv/installed-dev
	$(BIN)/python -m tests.run $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(CHECK_ENV) $(BIN)/mypy
	$(BIN)/lint-imports
	$(CHECK_ENV) $(BIN)/python manage.py makemigrations --check --dry-run

# Pins what pyproject.toml asks for. ARGS=--upgrade moves to the newest versions.
requirements: .venv/installed-dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate $(ARGS) pyproject.toml --extra test \
		-o requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate $(ARGS) pyproject.toml --all-extras \
		-c requirements.txt -o requirements-dev.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Chatsite needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt | $(BIN)/pip
	$(BIN)/pip install -q -r requirements.txt
	@touch $@

.venv/installed-dev: requirements-dev.txt | $(BIN)/pip
	$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@
