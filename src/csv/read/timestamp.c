// SPDX-License-Identifier: MIT
#include "csv/read/timestamp.h"

#include <string.h>
#include <time.h>

bool timestamp_parse(const char *text, struct timestamp *timestamp)
{
	struct tm parts = { 0 };

	text = strptime(text, " %Y-%m-%d", &parts);
	if (text)
		text = strptime(text + (*text == 'T'), " %H:%M:%S", &parts);
	if (text && *text == '.')
		text += 1 + strspn(text + 1, "0");
	timestamp->has_zone = text && text[strspn(text, " ")];
	if (timestamp->has_zone)
		text = strptime(text, " %z ", &parts);
	if (!text || text[strspn(text, " ")])
		return false;
	timestamp->zone_us = parts.tm_gmtoff * US_PER_S;
	timestamp->unix_us = timegm(&parts) * US_PER_S - timestamp->zone_us;
	return timestamp->unix_us >= 0;
}
