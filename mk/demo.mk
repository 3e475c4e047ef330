# The demo has an environment of its own, so that it does not wait for the tests' tools.

DEMO_PYTHON := $(if $(filter command line,$(origin PYTHON)),$(PYTHON),build/demo-venv/bin/python)
DEMO_ROWS := 1000000

.PHONY: demo

demo: lib $(DEMO_PYTHON) ## Convert a million Nexmark events to ORC, and read them back
	$(GO) run ./tests/bench/workloads -dir build/demo -rows $(DEMO_ROWS) nexmark
	$(DEMO_PYTHON) examples/demo.py build/demo

build/demo-venv/bin/python: build/demo-venv/installed ;
build/demo-venv/installed: tests/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $$(grep -E '^(pyarrow|tqdm)==' $<)
	@touch $@
