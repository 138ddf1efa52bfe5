// SPDX-License-Identifier: MIT
#include "collect/leaks/instructions.h"

#define PATTERN_BYTES 5

/* An instruction's first bytes, and the bits of them that count. */
struct pattern {
	uint8_t bytes[PATTERN_BYTES];
	uint8_t mask[PATTERN_BYTES];
	size_t length;
};

static const struct pattern skipped[] = {
	{ { 0xf3, 0x0f, 0x1e, 0xfa }, { 0xff, 0xff, 0xff, 0xff }, 4 }, /* endbr64 */
	{ { 0x48, 0x85, 0xc0 }, { 0xff, 0xff, 0xc0 }, 3 },	       /* test %reg,%reg */
	{ { 0x48, 0x83, 0xf8 }, { 0xff, 0xff, 0xf8 }, 4 },	       /* cmp $byte,%reg */
	{ { 0x48, 0x81, 0xf8 }, { 0xff, 0xff, 0xf8 }, 7 },	       /* cmp $number,%reg */
	{ { 0x49, 0x89, 0xc0 }, { 0xff, 0xff, 0xc4 }, 3 },	       /* mov %reg,%r8 to %r11 */
	{ { 0x80, 0x3d }, { 0xff, 0xff }, 7 },			       /* cmpb $byte,variable */
	{ { 0x48, 0x8b, 0x05 }, { 0xff, 0xff, 0xff }, 7 },	       /* mov variable,%rax */
};

/* These change %rax, %rcx, %rdx or %rbx, written as %r. */
static const struct pattern skipped_in_free[] = {
	{ { 0x48, 0x89, 0xc0 }, { 0xff, 0xff, 0xc4 }, 3 }, /* mov %reg,%r */
	{ { 0x48, 0x01, 0xc0 }, { 0xff, 0xff, 0xc4 }, 3 }, /* add %reg,%r */
	{ { 0x48, 0x8b, 0x05 }, { 0xff, 0xff, 0xe7 }, 7 }, /* mov variable,%r */
	{ { 0x48, 0xc1, 0xc0 }, { 0xff, 0xff, 0xc4 }, 4 }, /* a shift of %r */
	{ { 0x48, 0x81, 0xc0 }, { 0xff, 0xff, 0xc4 }, 7 }, /* arithmetic of %r with a number */
	{ { 0x25 }, { 0xff }, 5 },			   /* and $number,%eax */
	{ { 0x64, 0x48, 0x03, 0x04, 0x25 },
	  { 0xff, 0xff, 0xff, 0xff, 0xff },
	  9 },						   /* add %fs:0,%rax */
	{ { 0x48, 0x3b, 0x80 }, { 0xff, 0xff, 0xc4 }, 7 }, /* cmp offset(%r),%reg */
};

static const struct pattern emulated[] = {
	{ { 0x50 }, { 0xf8 }, 1 },	       /* push */
	{ { 0x41, 0x50 }, { 0xff, 0xf8 }, 2 }, /* push */
	{ { 0x70 }, { 0xf0 }, 2 },	       /* a short conditional jump */
	{ { 0x0f, 0x80 }, { 0xff, 0xf0 }, 6 }, /* a long one */
	{ { 0xe8 }, { 0xff }, 5 },	       /* call */
	{ { 0xe9 }, { 0xff }, 5 },	       /* jmp */
	{ { 0xeb }, { 0xff }, 2 },	       /* jmp */
	{ { 0x90 }, { 0xff }, 1 },	       /* nop */
};

/* The length of the instruction if it matches a pattern, and else 0. */
static size_t match(const struct pattern *patterns, size_t count, const uint8_t *code)
{
	for (const struct pattern *pattern = patterns; pattern < patterns + count; pattern++) {
		size_t i = 0;

		while (i < PATTERN_BYTES && (code[i] & pattern->mask[i]) == pattern->bytes[i])
			i++;
		if (i == PATTERN_BYTES)
			return pattern->length;
	}
	return 0;
}

struct instruction instruction_first(const uint8_t code[CODE_BYTES])
{
	/* The prefixes of vector instructions: VEX, EVEX and XOP. */
	return (struct instruction){ 0, match(emulated, ARRAY_SIZE(emulated), code),
				     *code == 0xc4 || *code == 0xc5 || *code == 0x62 ||
					     *code == 0x8f };
}

struct instruction instruction_for_entry(const uint8_t code[CODE_BYTES], bool only_frees)
{
	for (size_t at = 0, length = 1; length && at + PATTERN_BYTES <= CODE_BYTES; at += length) {
		if (match(emulated, ARRAY_SIZE(emulated), code + at))
			return (struct instruction){ at, .is_emulated = true };
		length = match(skipped, ARRAY_SIZE(skipped), code + at);
		if (!length && only_frees)
			length = match(skipped_in_free, ARRAY_SIZE(skipped_in_free), code + at);
	}
	return instruction_first(code);
}
