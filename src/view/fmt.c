// SPDX-License-Identifier: MIT
#include "view/fmt.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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

struct word fmt_id(int64_t id)
{
	struct word word = { "-" };

	if (known(id))
		snprintf(word.text, sizeof(word.text), "%" PRId64, id);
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

struct phrase fmt_name(const char *name)
{
	struct phrase phrase;
	char cut[(sizeof(phrase.text) - 1) / 4];

	snprintf(cut, sizeof(cut), "%s", name ? name : "");
	text_escape(phrase.text, cut, ESCAPE_NAME);
	return phrase;
}

struct phrase fmt_exit_reason(const struct exit_reason *exit_reason)
{
	struct phrase phrase = { "killed by the OOM killer" };

	if (exit_reason->cause == CAUSE_OOM)
		return phrase;
	if (!known(exit_reason->signal)) {
		snprintf(phrase.text, sizeof(phrase.text), "exit code %s",
			 fmt_count(exit_reason->exit_code).text);
		return phrase;
	}
	snprintf(phrase.text, sizeof(phrase.text), "%s%s%s%s%s", signal_name(exit_reason->signal),
		 !*exit_reason->site		     ? ""
		 : exit_reason->cause == CAUSE_FAULT ? " at "
						     : " after a fault at ",
		 exit_reason->site, *exit_reason->killer ? " from " : "", exit_reason->killer);
	return phrase;
}

struct phrase fmt_loop(const struct crash_loop *loop)
{
	const struct streak *streak = &loop->streak;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%.256s: %s in %s, %s%.200s", loop->comm,
		   fmt_counted(streak->runs, "run").text,
		   fmt_duration(streak->last_death_us - streak->first_start_us).text,
		   streak->mixed_exit_reasons ? "often " : "",
		   fmt_exit_reason(&streak->exit_reason).text);
	if (loop->restarter.pid > 0)
		phrase_add(&phrase, ", restarted by %s (%" PRId64 ")", loop->restarter.comm,
			   loop->restarter.pid);
	return phrase;
}
