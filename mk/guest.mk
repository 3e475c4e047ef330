# Proof that the library is a good guest in another program's process.

TESTS += test-c
SOAKS += soak-python

GUEST_DIR := build/guest
GUEST_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
GUEST_RUN :=
SOAK_MESSAGES := 100000000

.PHONY: test-strict

# This build of the library can be told to panic and to run out of memory.
test-c: ## Misuse the library from C, under AddressSanitizer
	@$(MAKE) --no-print-directory LIB=$(GUEST_DIR)/libwirecol.so LIB_FLAGS='-tags inject' \
		$(GUEST_DIR)/libwirecol.so
	$(CC) -std=c11 -g -Wall -Wextra -Werror $(GUEST_SANITIZE) -Iinclude tests/c/*.c -pthread \
		-L$(GUEST_DIR) -lwirecol -Wl,-rpath,'$$ORIGIN' -o $(GUEST_DIR)/guest
	$(GUEST_RUN) $(GUEST_DIR)/guest examples/shop.proto $(GUEST_DIR)

# Any change of Go's flags compiles libzstd again, so the two checks share a build,
# and the C code in it is not optimized.
test-strict: export GOEXPERIMENT := cgocheck2
test-strict: export CGO_CFLAGS := -O0
test-strict: ## Run the Go tests under the race detector and cgocheck2, and the C tests under cgocheck2
	$(GO) test -race -short ./...
	$(MAKE) --no-print-directory test-c GUEST_DIR=build/guest-strict

soak-python: lib $(PYTHON)
	$(PYTHON) tests/soak/soak.py $(SOAK_MESSAGES)
