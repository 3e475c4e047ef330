# The workloads, the decode benchmarks and the report. See tests/bench/README.md.

export WORKLOAD

.PHONY: bench-data bench-report

bench-data: $(PYTHON) ## Write the benchmark workloads to build/bench
	go run ./tests/bench/workloads
	$(PYTHON) tests/bench/samples.py

bench-report: $(PYTHON) ## Turn the benchmark results into tables and a chart
	$(PYTHON) tests/bench/report.py

# The recipe runs after all of $(BENCHES), which the Makefile makes its prerequisites.
bench:
	$(PYTHON) tests/bench/report.py
