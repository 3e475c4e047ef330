# Avro, in both directions.

BENCHES += bench-avro
FUZZES += fuzz-avro
FUZZ_TIME ?= 10m

bench-avro: bench-data lib ## Measure Avro decoding beside hamba/avro and fastavro
	$(GO) run ./tests/bench/avro
	$(PYTHON) tests/bench/decode_avro.py

fuzz-avro: ## Fuzz Avro schemas, messages and container files
	$(GO) test ./tests/avro -run '^$$' -fuzz FuzzMessage -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x
	$(GO) test ./tests/avro -run '^$$' -fuzz FuzzSchemas -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x
	$(GO) test ./tests/avro -run '^$$' -fuzz FuzzContainer -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x
