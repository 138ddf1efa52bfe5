# Test programs. The Makefile includes this.
WORKLOAD_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/workload/*.c))

# What the unit tests and the fuzzers link with.
LIBRARY_SOURCES := $(filter-out %/main.c %/commands.c,$(SOURCES))
UNIT_HELPERS := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: test test-unit test-cli test-slow test-integration test-corpus test-vm test-programs
.PHONY: test-pythons test-full test-oom test-kernels store-corpus bench fuzz lint format

test-programs: $(BUILD)/gossip-bpf $(BUILD)/workload $(BUILD)/crasher $(BUILD)/patient \
	$(BUILD)/leaker $(BUILD)/synthetic $(BUILD)/generate

$(BUILD)/synthetic: $(BUILD)/tests/synthetic/synthetic.o \
		$(filter $(foreach dir,base input procfs model csv,$(BUILD)/src/$(dir)/%),$(OBJECTS))
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LINK_FLAGS) $(LDFLAGS) $^ -lz -lm -o $@

$(BUILD)/crasher: tests/crasher/crasher.c
$(BUILD)/patient: tests/patient/patient.c
$(BUILD)/leaker: tests/leaker/leaker.c
$(BUILD)/crasher $(BUILD)/patient $(BUILD)/leaker: $(BUILD)/flags
	$(call say,CC)
	$(Q)$(CC) $(C_FLAGS) $(WARNINGS) -O2 -g -fomit-frame-pointer $(LINK_FLAGS) $(filter %.c,$^) -o $@

$(BUILD)/workload: $(WORKLOAD_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LINK_FLAGS) $(LDFLAGS) $^ -o $@

$(BUILD)/sanitized/%.o: %.c $(BUILD)/flags
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(C_FLAGS) $(WARNINGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(BUILD)/tests/unit/%: $(BUILD)/sanitized/tests/unit/%.o \
		$(patsubst %.c,$(BUILD)/sanitized/%.o,$(LIBRARY_SOURCES) $(UNIT_HELPERS))
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SANITIZE) -pthread $^ -lcmocka $(LIBS) -o $@

test: test-unit test-cli

# ASan keeps 256 MB of freed memory by default, and a test that fills those looks like a leak.
test-unit: export ASAN_OPTIONS ?= quarantine_size_mb=16
test-unit: $(UNIT_TESTS:%=%.run)

$(BUILD)/tests/unit/%.run: $(BUILD)/tests/unit/% FORCE
	$(Q)$< >$<.log 2>&1 || { cat $<.log; exit 1; }; echo "$<: $$(tail -n 1 $<.log)"

test-cli: test-programs
	$(Q)BUILD=$(BUILD) scripts/run-bats --filter-tags '!slow' tests/cli tests/kernel

test-slow: test-programs
	$(Q)BUILD=$(BUILD) scripts/run-bats --filter-tags slow tests/cli tests/kernel

test-integration: test-programs static-x86_64 static-aarch64
	$(Q)BUILD=$(BUILD) tests/integration/run --filter-tags '!full' tests/integration

# Every version of Python whose frames are read, from conda-forge. It takes micromamba.
test-pythons: test-programs
	$(Q)BUILD=$(BUILD) tests/patient/all-pythons

test-corpus: test-programs
	$(Q)BUILD=$(BUILD) env -u MAKEFLAGS tests/corpus/run

# After test-corpus: replaces the recordings that test-cli judges with the fresh ones.
store-corpus:
	$(Q)tests/corpus/store.py $(BUILD)/corpus tests/data/corpus

# What .ci/run leaves out. Run it before a change to collection lands.
test-full: test-programs
	$(Q)BUILD=$(BUILD) tests/integration/run --filter-tags full tests/integration
	$(Q)$(MAKE) --no-print-directory test-corpus
	$(Q)$(MAKE) --no-print-directory test-vm

# make test-vm [GUESTS='6.1-x86_64 ...'], or [KERNEL=path/to/image [ARCH=aarch64] [MODULES=DIR]]
test-vm: GOAL := test-programs
test-vm: $(if $(KERNEL),static-$(or $(ARCH),x86_64),static-x86_64 static-aarch64) test-programs
	$(Q)BUILD=$(BUILD) tests/vm/run $(GUESTS)

# Hundreds of OOM kills, which is too slow for .ci/run.
test-oom: GOAL := test-programs
test-oom: static-x86_64 test-programs
	$(Q)BUILD=$(BUILD) SCENARIOS=vm/bystanders BOOT_SECONDS=3000 tests/vm/run 6.1-x86_64

# Two kernels that are built from source, which is too slow for .ci/run.
test-kernels: GOAL := test-programs
test-kernels: static-x86_64 test-programs
	$(Q)files=$$(tests/vm/build-kselftests) && \
		BUILD=$(BUILD) EXTRA_FILES=$$files tests/vm/run defconfig-x86_64 fragment-x86_64

$(BUILD)/bare: $(BUILD)/tests/bench/bare.o
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LINK_FLAGS) $(LDFLAGS) $^ -o $@

# make bench [PARTS='sampling ...']
bench: test-programs $(BUILD)/bare
	$(Q)BUILD=$(BUILD) env -u MAKEFLAGS tests/bench/run $(PARTS)

FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 10

$(BUILD)/fuzzed/%.o: %.c $(BUILD)/flags
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(C_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(BUILD)/tests/fuzz/%: $(BUILD)/fuzzed/tests/fuzz/%.o $(LIBRARY_SOURCES:%.c=$(BUILD)/fuzzed/%.o)
	$(call say,LINK)
	@mkdir -p $(@D) $@.corpus
	$(Q)$(CLANG) $(SANITIZE) -fsanitize=fuzzer -pthread $^ $(LIBS) -o $@

fuzz: $(FUZZERS:%=%.run)

$(BUILD)/tests/fuzz/%.run: $(BUILD)/tests/fuzz/% FORCE
	$(Q)$< -seed=1 -max_total_time=$(FUZZ_SECONDS) -close_fd_mask=3 -artifact_prefix=$<. \
		$<.corpus tests/fuzz/seeds 2>$<.log || { tail -n 60 $<.log; exit 1; }; \
		echo "$<: $$(tail -n 1 $<.log)"

C_FILES := $(shell find bpf vmlinux src tests scripts -name '*.[ch]' | sort)

format:
	$(Q)clang-format -i $(C_FILES)

# The kernel module compiles only in `make test-vm`, and tests/extend only in extend.bats.
lint: $(SKELETONS)
	$(Q)scripts/check-tree src
	$(Q)clang-format --dry-run --Werror $(C_FILES)
	$(Q)clang-tidy --quiet $(wildcard bpf/*.bpf.c) -- $(BPF_FLAGS)
	$(Q)printf '%s\0' $(filter-out bpf/% tests/vm/mishap/% tests/extend/%,$(filter %.c,$(C_FILES))) | \
		xargs -0 -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(C_FLAGS)
	$(Q)grep -rlE '^#!.*(sh|bats)$$|^# shellcheck shell' .ci scripts tests | xargs shellcheck -x
	$(Q)flake8 --max-line-length 100 tests
	$(Q)mypy --strict --cache-dir $(BUILD)/mypy tests/bench tests/corpus/store.py

print-%:
	@echo '$($*)'
