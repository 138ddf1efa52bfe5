# Test programs. The Makefile includes this.
WORKLOAD_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/workload/*.c))

# Everything that needs neither root nor libbpf.
PORTABLE_SOURCES := $(filter-out src/main.c src/cli/% src/collect/collector.c \
	src/collect/bpf_backend.c src/collect/bpf_exits.c src/collect/bpf_load.c,$(SOURCES))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: test test-unit test-cli test-programs lint format

test-programs: $(BUILD)/gossip-bpf $(BUILD)/workload

$(BUILD)/workload: $(WORKLOAD_OBJECTS)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LINK_FLAGS) $(LDFLAGS) $^ -o $@

$(BUILD)/sanitized/%.o: %.c $(BUILD)/flags
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(C_FLAGS) $(WARNINGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(BUILD)/tests/unit/%: $(BUILD)/sanitized/tests/unit/%.o \
		$(PORTABLE_SOURCES:%.c=$(BUILD)/sanitized/%.o)
	$(call say,LINK)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SANITIZE) -pthread $^ -lcmocka -lz -lm -o $@

test: test-unit test-cli

test-unit: $(UNIT_TESTS)
	$(Q)set -e; for test in $^; do $$test; done

test-cli: test-programs
	$(Q)BUILD=$(BUILD) scripts/run-bats tests/cli tests/kernel

C_FILES := $(wildcard bpf/*.[ch] vmlinux/*.h src/*.c src/*/*.[ch] tests/*/*.[ch])

format:
	$(Q)clang-format -i $(C_FILES)

lint: $(SKELETON)
	$(Q)clang-format --dry-run --Werror $(C_FILES)
	$(Q)clang-tidy --quiet bpf/recorder.bpf.c -- $(BPF_FLAGS)
	$(Q)printf '%s\0' $(filter-out bpf/%,$(filter %.c,$(C_FILES))) | \
		xargs -0 -P "$$(nproc)" -I {} clang-tidy --quiet {} -- $(C_FLAGS)
	$(Q)grep -rlE '^#!.*(sh|bats)$$|^# shellcheck shell' .ci scripts tests | xargs shellcheck -x
