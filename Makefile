# make [V=1] [STATIC=1] [MINIMAL=1] [CROSS_COMPILE=aarch64-linux-gnu- SYSROOT=DIR] [BUILD=DIR]
VERSION := 0.1.0
BUILD ?= build
# One spelling for one folder, since it is among the flags, and a change of those rebuilds all.
override BUILD := $(patsubst $(CURDIR)/%,%,$(BUILD))

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
CLANG ?= clang
PKG_CONFIG ?= pkg-config
# Ubuntu's bpftool on the PATH is a wrapper that works only for the running kernel.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool) \
	$(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool) bpftool)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter $(if $(WERROR),-Werror)
C_FLAGS := -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -pthread \
	-Isrc -Ibpf -isystem $(BUILD)/generated
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Ivmlinux \
	-Wall -Wextra -Wshadow -Wno-unused-parameter $(if $(WERROR),-Werror)
LIBS := $(shell $(PKG_CONFIG) $(if $(STATIC),--static) --libs $(if $(MINIMAL),,libdw libzstd) libbpf zlib) -lm
LINK_FLAGS := -pthread $(if $(STATIC),-static)
SOURCES := $(wildcard src/*.c src/*/*.c src/*/*/*.c src/*/*/*/*.c)

# Only the stack helper uses libdw, libiberty and libzstd.
ifdef MINIMAL
C_FLAGS += -DMINIMAL
SOURCES := $(filter-out src/stacks/helper/%,$(SOURCES))
else
LIBS += -liberty $(if $(STATIC),-Xlinker --wrap=dlopen)
endif

ifdef SYSROOT
C_FLAGS += -idirafter $(SYSROOT)/usr/include
LINK_FLAGS += -L$(SYSROOT)/usr/lib/$(CROSS_COMPILE:-=)
endif

Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-7s %s\n' $(1) $@)

OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
SKELETONS := $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))
PAGE := src/commands/report/html

.PHONY: all clean static-x86_64 static-aarch64 FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/gossip-bpf

# Rewritten only when the flags change, so that `make STATIC=1` after `make` rebuilds.
$(BUILD)/flags: export FLAGS = $(CC) $(C_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
	$(LINK_FLAGS) $(LDFLAGS)
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" >$@

$(BUILD)/bpf/%.bpf.o: bpf/%.bpf.c $(BUILD)/flags
	$(call say,BPF)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -fdebug-prefix-map=$(CURDIR)=. -MMD -MP -c $< -o $@

# Linking drops the DWARF and keeps the BTF.
$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.bpf.o
	$(call say,SKEL)
	@mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen object $(@D)/$*.o $<
	$(Q){ echo '// NOLINTBEGIN' && $(BPFTOOL) gen skeleton $(@D)/$*.o name $*_bpf && \
		echo '// NOLINTEND'; } >$@

# The objects of these sources, in each of the builds that the tests add.
objects_of = $(foreach kind,/ /sanitized/ /fuzzed/,$(1:%.c=$(BUILD)$(kind)%.o))

$(call objects_of,$(filter src/collect/bpf/% src/collect/threads/% src/collect/leaks/%,$(SOURCES))): $(SKELETONS)
$(call objects_of,$(PAGE)/html.c): $(wildcard $(PAGE)/*.css $(PAGE)/*.js)

$(BUILD)/%.o: %.c $(BUILD)/flags
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(C_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/gossip-bpf: $(OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LINK_FLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# One file that needs nothing at run time: build/x86_64/gossip-bpf, build/aarch64/gossip-bpf.
static-x86_64 static-aarch64: static-%:
	$(Q)sysroot=$$(scripts/sysroot $*) && $(MAKE) --no-print-directory STATIC=1 \
		BUILD=$(BUILD)/$* CROSS_COMPILE=$*-linux-gnu- SYSROOT="$$sysroot" $(GOAL)

clean:
	rm -rf $(BUILD)

include scripts/packaging/packaging.mk
include tests/tests.mk
-include $(shell find $(addprefix $(BUILD)/,bpf src tests scripts sanitized fuzzed) -name '*.d' 2>/dev/null)
