// SPDX-License-Identifier: MIT
#include "view/trace_event.h"

void trace_open_event(struct trace_output *out, const char *phase, const char *name,
		      enum section section, int64_t lane, int64_t time_us)
{
	struct json *json = &out->json;

	json_open(json, NULL, '{');
	json_text(json, "name", name);
	json_text(json, "ph", phase);
	json_integer(json, "pid", section);
	json_integer(json, "tid", lane);
	json_integer(json, "ts", known(time_us) ? MAX(time_us - out->coverage->first_us, 0) : 0);
}

void trace_close_event(struct trace_output *out)
{
	json_close(&out->json, '}');
	json_close(&out->json, '}');
}

void trace_name_track(struct trace_output *out, enum section section, int64_t lane,
		      const char *name)
{
	trace_open_event(out, "M", lane ? "thread_name" : "process_name", section, lane, UNKNOWN);
	json_open(&out->json, "args", '{');
	json_text(&out->json, "name", name);
	trace_close_event(out);
}
