// SPDX-License-Identifier: MIT
#include "unit.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"

static void assert_escapes(const char *raw, enum escape level, const char *expected)
{
	char out[128];

	assert_int_equal(text_escape(out, raw, level), strlen(expected));
	assert_string_equal(out, expected);
}

TEST(unsafe_bytes_are_escaped)
{
	assert_escapes("a\n\t\x7f\\", ESCAPE_CELL, "a\\x0a\\x09\\x7f\\x5c");
	assert_escapes("-a-", ESCAPE_CELL, "\\x2da-");
	assert_escapes("-a\\", ESCAPE_TERMINAL, "-a\\");
	assert_escapes("é€😀", ESCAPE_CELL, "é€😀");
	assert_escapes("\xc2\x9b", ESCAPE_TERMINAL, "\\xc2\\x9b");
}

TEST(invalid_utf8_is_escaped)
{
	assert_escapes("\xe2\x82", ESCAPE_CELL, "\\xe2\\x82");
	assert_escapes("\xc0\xaf", ESCAPE_CELL, "\\xc0\\xaf");
	assert_escapes("\xed\xa0\x80", ESCAPE_CELL, "\\xed\\xa0\\x80");
	assert_escapes("\xf4\x90\x80\x80", ESCAPE_CELL, "\\xf4\\x90\\x80\\x80");
}

TEST(any_text_escapes_to_one_safe_line_and_back)
{
	for (int i = 0; i < 20000; i++) {
		char raw[24], escaped[TEXT_ESCAPED_BYTES(sizeof(raw))], again[4 * sizeof(escaped)];

		random_text(raw, sizeof(raw));
		text_escape(escaped, raw, ESCAPE_CELL);
		assert_null(strchr("=+-@", escaped[0]));
		text_escape(again, escaped, ESCAPE_TERMINAL);
		assert_string_equal(again, escaped);
		text_unescape(escaped);
		assert_string_equal(escaped, raw);
	}
}

TEST(width_is_in_cells_of_a_terminal)
{
	assert_int_equal(text_width("make"), 4);
	assert_int_equal(text_width("编译程序"), 8);
	assert_int_equal(text_width("nai\xcc\x88ve"), 5);
}

TEST(numbers_are_read_whole_or_not_at_all)
{
	static const char *const junk[] = { "", "-1", "+1", "1x", " 1", ".", "1..", "1e3", "nan" };

	assert_int_equal(number_parse("0.0633", 4), 633);
	assert_int_equal(number_parse(".5", 3), 500);
	assert_int_equal(number_parse("1.23456", 2), 123);
	assert_int_equal(number_parse("9223372036854775807", 0), INT64_MAX);
	assert_false(known(number_parse("9223372036854775808", 0)));
	assert_false(known(number_parse("9223372036854775807", 1)));
	assert_false(known(number_parse("1.5", 0)));
	for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
		assert_false(known(number_parse(junk[i], 3)));
}

TEST(sizes_are_powers_of_1024)
{
	assert_int_equal(number_parse_kb("512"), 512);
	assert_int_equal(number_parse_kb("1.5M"), 1536);
	assert_int_equal(number_parse_kb("2gb"), 2 << 20);
	assert_false(known(number_parse_kb("1X")));
	assert_false(known(number_parse_kb("99999999999999T")));
}

TEST(any_number_is_written_and_read_back)
{
	for (int i = 0; i < 20000; i++) {
		int64_t value = (int64_t)(random_below(1U << 31) << random_below(32));
		int decimals = (int)random_below(7);
		char text[NUMBER_BYTES];

		*number_write(text, value, decimals) = '\0';
		assert_int_equal(number_parse(text, decimals), value);
	}
}

/* uthash stops growing a table whose keys crowd together, and each lookup is then a search. */
TEST(numbered_names_spread_over_a_tables_buckets)
{
	static const char *const stems[] = { "", "test", "worker-", "a-longer-name-" };

	for (size_t stem = 0; stem < ARRAY_SIZE(stems); stem++) {
		int in_bucket[64] = { 0 };

		for (int i = 1000; i < 1000 + 64 * 50; i++) {
			char name[32];

			snprintf(name, sizeof(name), "%s%d", stems[stem], i);
			in_bucket[text_hash(name) % ARRAY_SIZE(in_bucket)]++;
		}
		for (size_t i = 0; i < ARRAY_SIZE(in_bucket); i++)
			assert_in_range(in_bucket[i], 20, 80);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(numbered_names_spread_over_a_tables_buckets),
		CASE(unsafe_bytes_are_escaped),
		CASE(invalid_utf8_is_escaped),
		CASE(any_text_escapes_to_one_safe_line_and_back),
		CASE(width_is_in_cells_of_a_terminal),
		CASE(numbers_are_read_whole_or_not_at_all),
		CASE(sizes_are_powers_of_1024),
		CASE(any_number_is_written_and_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
