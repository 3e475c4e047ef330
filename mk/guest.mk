# Proof that the library is a good guest in another program's process.

TESTS += test-c
SOAKS += soak-python

GUEST_DIR := build/guest
GUEST_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
GUEST_RUN :=
SOAK_MESSAGES := 100000000

.PHONY: test-race test-cgocheck

# This build of the library can be told to panic and to run out of memory.
test-c: ## Misuse the library from C, under AddressSanitizer
	@$(MAKE) --no-print-directory LIB=$(GUEST_DIR)/libwirecol.so LIB_FLAGS='-tags inject' \
		$(GUEST_DIR)/libwirecol.so
	$(CC) -std=c11 -g -Wall -Wextra -Werror $(GUEST_SANITIZE) -Iinclude tests/c/*.c -pthread \
		-L$(GUEST_DIR) -lwirecol -Wl,-rpath,'$$ORIGIN' -o $(GUEST_DIR)/guest
	$(GUEST_RUN) $(GUEST_DIR)/guest examples/shop.proto $(GUEST_DIR)

test-race: ## Run the Go tests under the race detector
	$(GO) test -race -short ./...

test-cgocheck: ## Run the Go and C tests with Go's strictest checks of pointers
	GOEXPERIMENT=cgocheck2 $(GO) test -short ./...
	GOEXPERIMENT=cgocheck2 $(MAKE) --no-print-directory test-c GUEST_DIR=build/guest-cgocheck

soak-python: lib $(PYTHON)
	$(PYTHON) tests/soak/soak.py $(SOAK_MESSAGES)
