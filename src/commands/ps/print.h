/* SPDX-License-Identifier: MIT */
/* `gossip-bpf ps` as text and as JSON. */
#pragma once

#include <stdio.h>

#include "commands/ps/process_list.h"
#include "text/fmt.h"
#include "text/json.h"

/* With `details`, each line is followed by the arguments, the stack and the last words. */
void ps_text(const struct process_list *list, bool details, FILE *out);

/* Adds the list's processes to the array that is open. */
void ps_json(const struct process_list *list, struct json *json);

/* Sentences on why processes may be missing, each with its newline. */
struct phrase ps_caveats(const struct process_list *list);
