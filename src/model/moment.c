// SPDX-License-Identifier: MIT
#include "model/moment.h"

#include <string.h>
#include <time.h>

#include "base/number.h"

#define MAX_US (INT64_C(1) << 60)

/* Digits after a second's point. Returns the rest of the text. */
static const char *add_fraction(struct moment *moment, const char *text)
{
	for (; *text >= '0' && *text <= '9'; text++) {
		moment->precision_us /= 10;
		moment->us += (*text - '0') * moment->precision_us;
	}
	moment->precision_us = MAX(moment->precision_us, 1);
	return text;
}

/* Adds the time of day. Returns the rest of the text, or NULL. */
static const char *add_clock(struct moment *moment, const char *text)
{
	struct tm parts = { 0 };

	text = strptime(text, "%H:%M", &parts);
	moment->precision_us = text && *text == ':' ? US_PER_S : 60 * US_PER_S;
	if (text && *text == ':')
		text = strptime(text, ":%S", &parts);
	moment->us += ((parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec) * US_PER_S;
	if (text && *text == '.' && moment->precision_us == US_PER_S)
		text = add_fraction(moment, text + 1);
	return text;
}

/* An optional zone, as in a Timestamp, resolves the hour that repeats when summer time ends. */
static bool parse_date(struct moment *moment, const char *text)
{
	struct tm parts = { 0 };
	int day;

	text = strptime(text, "%Y-%m-%d", &parts);
	if (!text || (*text != ' ' && *text != 'T'))
		return false;
	day = parts.tm_mday;
	moment->kind = MOMENT_DATE;
	moment->us = timegm(&parts) * US_PER_S;
	text = add_clock(moment, text + 1);
	if (text && *text) {
		text = strptime(text, " %z", &parts);
		moment->kind = MOMENT_UNIX;
		moment->us -= parts.tm_gmtoff * US_PER_S;
	}
	return text && !*text && parts.tm_mday == day;
}

bool moment_parse(struct moment *moment, const char *text)
{
	const char *rest;

	*moment = (struct moment){ .precision_us = 1, .text = text };
	if (*text == '+' || *text == '-') {
		int64_t ns = number_parse_seconds(text + 1);

		moment->kind = *text == '+' ? MOMENT_FROM_START : MOMENT_FROM_END;
		moment->us = ns / NS_PER_US;
		return known(ns);
	}
	if (*text == '@') {
		moment->kind = MOMENT_UNIX;
		moment->us = number_parse(text + 1, 6);
		moment->precision_us = strchr(text, '.') ? 1 : US_PER_S;
		return known(moment->us) && moment->us < MAX_US;
	}
	if (text[strcspn(text, "-:")] == '-')
		return parse_date(moment, text);
	moment->kind = MOMENT_TIME_OF_DAY;
	rest = add_clock(moment, text);
	return rest && !*rest;
}
