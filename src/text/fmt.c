// SPDX-License-Identifier: MIT
#include "text/fmt.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/number.h"
#include "base/text.h"

struct word fmt_count(int64_t count)
{
	char digits[NUMBER_BYTES];
	struct word word = { "-" };
	size_t length, at = count < 0;

	if (!known(count))
		return word;
	length = (size_t)(number_write(digits, imaxabs(count), 0) - digits);
	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			word.text[at++] = ',';
		word.text[at++] = digits[i];
	}
	return word;
}

struct word fmt_counted(int64_t count, const char *noun)
{
	struct word word = fmt_count(count);
	size_t length = strlen(word.text);
	const char *plural = strchr("sh", noun[strlen(noun) - 1]) ? "es" : "s";

	snprintf(word.text + length, sizeof(word.text) - length, " %s%s", noun,
		 count == 1 ? "" : plural);
	return word;
}

struct word fmt_size(int64_t kb)
{
	static const char *const units[] = { "kB", "MB", "GB", "TB" };
	struct word word = { "-" };
	double size = (double)kb;
	size_t unit = 0;

	if (!known(kb))
		return word;
	for (; (size >= 1024 || size <= -1024) && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1024;
	snprintf(word.text, sizeof(word.text), "%.*f %s", unit != 0, size, units[unit]);
	return word;
}

struct word fmt_bytes(int64_t bytes)
{
	return fmt_size(known(bytes) ? bytes / 1024 + (bytes % 1024 != 0) : UNKNOWN);
}

struct word fmt_duration(int64_t us)
{
	static const struct {
		const char *name;
		double us, below;
	} units[] = {
		{ "us", 1, 1000 },   { "ms", 1e3, 1000 }, { "s", 1e6, 1000 },
		{ "min", 6e7, 180 }, { "h", 3.6e9, 0 },
	};
	struct word word = { "-" };
	size_t unit = 0;
	double value;

	if (!known(us))
		return word;
	while (units[unit].below && (double)us / units[unit].us >= units[unit].below)
		unit++;
	value = (double)us / units[unit].us;
	snprintf(word.text, sizeof(word.text), "%.*f %s", unit && value < 9.95, value,
		 us ? units[unit].name : "s");
	return word;
}

struct word fmt_cpu(int64_t ns)
{
	return fmt_duration(known(ns) ? ns / NS_PER_US : UNKNOWN);
}

struct word fmt_cpus(int64_t us_a_second)
{
	struct word word = { "-" };

	if (known(us_a_second))
		snprintf(word.text, sizeof(word.text), "%.4g CPU%s", (double)us_a_second / US_PER_S,
			 us_a_second == US_PER_S ? "" : "s");
	return word;
}

struct word fmt_id(int64_t id)
{
	struct word word = { "-" };

	if (known(id))
		snprintf(word.text, sizeof(word.text), "%" PRId64, id);
	return word;
}

struct word fmt_measure(enum measure_id id, int64_t value)
{
	if (measures[id].unit == UNIT_NS)
		return fmt_cpu(value);
	if (measures[id].unit == UNIT_BYTES)
		return fmt_bytes(value);
	return measures[id].unit == UNIT_KB ? fmt_size(value) : fmt_count(value);
}

struct word fmt_clock(const struct wall_clock *clock, int64_t time_us, enum time_style style)
{
	struct clock_setting setting = wall_clock_setting(clock, time_us);
	struct word word = { "-" };
	struct tm parts;
	time_t second;

	if (!known(time_us))
		return word;
	second = (time_us + setting.offset_us + setting.zone_us) / US_PER_S;
	if (!gmtime_r(&second, &parts))
		return word;
	parts.tm_gmtoff = setting.zone_us / US_PER_S;
	strftime(word.text, sizeof(word.text),
		 style == TIME_IN_FULL	  ? TIMESTAMP_FORMAT
		 : style == TIME_WITH_DAY ? "%m-%d %T"
					  : "%T",
		 &parts);
	if (style == TIME_WITH_MS)
		sprintf(strchr(word.text, '\0'), ".%03u",
			(unsigned int)((uint64_t)(time_us + setting.offset_us) / 1000 % 1000));
	return word;
}

struct word fmt_time(const struct coverage *coverage, int64_t time_us)
{
	const struct wall_clock *clock = &coverage->source->clock;
	int64_t span_us = coverage->last_us - coverage->first_us;
	int64_t by_clock_us =
		wall_clock_us(clock, coverage->last_us) - wall_clock_us(clock, coverage->first_us);
	bool days = MAX(span_us, imaxabs(by_clock_us)) > DAY_US;

	return fmt_clock(clock, time_us, days ? TIME_WITH_DAY : TIME_OF_DAY);
}

static struct word with_prefix(const char *prefix, const char *text)
{
	struct word word;

	snprintf(word.text, sizeof(word.text), "%s%s", prefix, text);
	return word;
}

struct word fmt_total_title(enum measure_id id)
{
	return with_prefix(measure_is_counter(id) ? "" : "Peak ", measures[id].title);
}

struct word fmt_total_key(enum measure_id id)
{
	return with_prefix(measure_is_counter(id) ? "" : "peak_", measures[id].key);
}

struct word fmt_upper(const char *text)
{
	struct word word = with_prefix("", text);

	for (char *at = word.text; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	return word;
}

void phrase_add(struct phrase *phrase, const char *format, ...)
{
	size_t length = strlen(phrase->text);
	va_list args;

	va_start(args, format);
	vsnprintf(phrase->text + length, sizeof(phrase->text) - length, format, args);
	va_end(args);
}

struct phrase fmt_sentence(const char *text)
{
	struct phrase cut = { "" }, phrase = { "" };
	char escaped[TEXT_ESCAPED_BYTES(sizeof(cut.text))];
	size_t length;

	phrase_add(&cut, "%s", text);
	length = text_escape(escaped, cut.text, ESCAPE_NAME);
	if (length >= sizeof(phrase.text))
		return fmt_name(text);
	memcpy(phrase.text, escaped, length);
	return phrase;
}

struct phrase fmt_name(const char *name)
{
	struct phrase phrase;
	char cut[(sizeof(phrase.text) - 1) / 4];

	snprintf(cut, sizeof(cut), "%s", name ? name : "");
	text_escape(phrase.text, cut, ESCAPE_NAME);
	return phrase;
}

struct phrase fmt_in_folder(const char *folder, const char *name)
{
	struct phrase phrase = { "" };

	if (folder)
		phrase_add(&phrase, "%s%s", folder, strcmp(folder, "/") ? "/" : "");
	phrase_add(&phrase, "%s", name);
	return phrase;
}
