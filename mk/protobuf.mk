# Fuzzing of the protobuf decoder.

FUZZES += fuzz-protobuf
FUZZ_TIME ?= 10m

fuzz-protobuf: ## Fuzz protobuf message bytes against protobuf-go
	$(GO) test ./decoder -run '^$$' -fuzz '^FuzzProtobufMessage$$' -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x
