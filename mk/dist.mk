# The C package, the wheel and the sdist.

DISTS += dist-c dist-wheel dist-sdist

PREFIX := /usr/local
LIBDIR := $(PREFIX)/lib

HOST_ARCH := $(shell uname -m)
ARCH := $(HOST_ARCH)
GOARCH_x86_64 := amd64
GOARCH_aarch64 := arm64
ARCH_CC := $(if $(filter $(HOST_ARCH),$(ARCH)),$(CC),$(ARCH)-linux-gnu-gcc)

# Packages are linked against conda-forge's copy of glibc 2.17, so that they load
# on old systems. Without micromamba they need the glibc of this machine, and the
# wheel's tag says so.
SYSROOT := $(if $(shell command -v micromamba),build/sysroot-$(ARCH)/$(ARCH)-conda-linux-gnu/sysroot)
SYSROOT_FLAGS := $(foreach root,$(abspath $(SYSROOT)),\
	--sysroot=$(root) -B$(root)/usr/lib64 -L$(root)/usr/lib64 -L$(root)/lib64 -isystem $(root)/usr/include)
DIST_TOOLS := GOARCH=$(GOARCH_$(ARCH)) CC='$(strip $(ARCH_CC) $(SYSROOT_FLAGS))'
DIST_LIB := build/dist-$(ARCH)/libwirecol.so
C_PACKAGE := wirecol-$(VERSION)-linux-$(ARCH)

.PHONY: install dist-lib dist-arm64 test-install test-dist test-arm64 test-c-emulated

# $(call install_c,library,prefix,libdir,prefix in wirecol.pc,libdir in wirecol.pc)
define install_c
	install -D -m 644 include/wirecol.h '$(2)/include/wirecol.h'
	install -D -m 755 $(1) '$(3)/$(SONAME).$(VERSION)'
	ln -sf $(SONAME).$(VERSION) '$(3)/$(SONAME)'
	ln -sf $(SONAME) '$(3)/libwirecol.so'
	install -d '$(3)/pkgconfig'
	{ printf 'prefix=%s\nlibdir=%s\n' '$(4)' '$(5)' | sed 's/ /\\ /g'; \
		sed 's/@VERSION@/$(VERSION)/' capi/wirecol.pc.in; } >'$(3)/pkgconfig/wirecol.pc'
endef

install: $(LIB) ## Install the library, its header and its pkg-config file under PREFIX
	$(call install_c,$(LIB),$(DESTDIR)$(PREFIX),$(DESTDIR)$(LIBDIR),$(PREFIX),$(LIBDIR))

build/sysroot-$(ARCH)/$(ARCH)-conda-linux-gnu/sysroot:
	micromamba create --quiet --yes --prefix $(abspath build/sysroot-$(ARCH)) --channel conda-forge \
		sysroot_linux-$(ARCH:x86_64=64)=2.17

dist-lib: | $(SYSROOT)
	$(DIST_TOOLS) $(MAKE) --no-print-directory LIB=$(DIST_LIB) $(DIST_LIB)

# The package may be unpacked anywhere, so its pkg-config file is relative.
dist-c: dist-lib
	rm -rf build/$(C_PACKAGE)
	$(call install_c,$(DIST_LIB),build/$(C_PACKAGE),build/$(C_PACKAGE)/lib,$${pcfiledir}/../..,$${prefix}/lib)
	install -m 644 LICENSE build/$(C_PACKAGE)
	mkdir -p dist
	tar -czf dist/$(C_PACKAGE).tar.gz --owner=0 --group=0 -C build $(C_PACKAGE)

dist-wheel: dist-lib $(PYTHON)
	WIRECOL_LIBRARY=$(DIST_LIB) $(PYTHON) -m hatchling build --target wheel

dist-sdist: $(PYTHON)
	$(PYTHON) -m hatchling build --target sdist

dist-arm64: ## Build the wheel and the C package for arm64, with aarch64-linux-gnu-gcc
	$(MAKE) --no-print-directory ARCH=aarch64 dist-c dist-wheel

test-install: $(PYTHON) ## Run `pip install .` and the main job in a clean environment
	$(PYTHON) -m pytest tests/dist/check_packages.py -k checkout

test-dist: dist-c dist-wheel dist-sdist ## Install every package in a clean environment, and use it
	$(PYTHON) -m pytest tests/dist/check_packages.py

test-arm64: ## Run the Go and C tests for arm64, with aarch64-linux-gnu-gcc and qemu-aarch64
	GOARCH=arm64 CGO_ENABLED=1 CC=aarch64-linux-gnu-gcc \
		$(GO) test -short -timeout 30m -exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu' ./...
	$(MAKE) --no-print-directory ARCH=aarch64 test-c-emulated

# With a sysroot, this also shows that the library runs on its old glibc.
test-c-emulated: | $(SYSROOT)
	$(DIST_TOOLS) $(MAKE) --no-print-directory test-c GUEST_DIR=build/guest-$(ARCH) GUEST_SANITIZE= \
		GUEST_RUN='qemu-$(ARCH) -L $(or $(SYSROOT),/usr/$(ARCH)-linux-gnu)'
