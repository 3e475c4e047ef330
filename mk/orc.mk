# Apache's Java ORC for the tests under tests/orc, the ORC benchmarks and the Paimon example.

LINTS += lint-orc-tool
BENCHES += bench-orc bench-orc-scaling

ORC_TOOL := build/orc-tool/classpath
ORC_MVN := mvn --batch-mode --quiet --file tests/orc/java/pom.xml
# pypaimon needs an older pyarrow than the tests use.
PAIMON_VENV := build/paimon-venv

.PHONY: orc-tool example-paimon

orc-tool: $(ORC_TOOL)

$(ORC_TOOL): $(shell find tests/orc/java -type f)
	$(ORC_MVN) compile
	@touch $@

lint-orc-tool:
	$(ORC_MVN) checkstyle:check

bench-orc: lib bench-data $(ORC_TOOL) ## Measure the ORC writer beside pyarrow.orc and Java orc-core
	$(PYTHON) tests/bench/orc_write.py

bench-orc-scaling: lib $(PYTHON) ## Measure `wirecol convert` on a longer input, and on two threads
	$(PYTHON) tests/bench/orc_scaling.py

$(PAIMON_VENV)/installed: examples/paimon/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

example-paimon: lib $(PAIMON_VENV)/installed ## Write a Paimon table's ORC files, and check it with pypaimon
	$(PAIMON_VENV)/bin/python examples/paimon/run.py build/example-paimon
