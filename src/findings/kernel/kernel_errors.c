// SPDX-License-Identifier: MIT
#include "findings/kernel/kernel_errors.h"

/* NULL if the error is new, and the table already has `limit` errors. */
static struct kernel_error *find_or_add(struct kernel_errors *errors, const char *message,
					const char *comm, size_t limit)
{
	struct buffer *key = &errors->key;
	struct kernel_error *error;

	key->length = 0;
	key_add(key, message);
	key_add(key, comm);
	HASH_FIND(hh, errors->all, key->data, key->length, error);
	if (error || HASH_COUNT(errors->all) >= limit)
		return error;
	HASH_ADD_NEW(errors->all, error, key);
	error->message = message ? xstrdup(message) : NULL;
	error->kind = kernel_message_kind(message);
	error->identity.comm = xstrdup(comm ? comm : "");
	error->tid = error->pid = UNKNOWN;
	return error;
}

static void add_report(struct kernel_errors *errors, const struct row *row)
{
	const char *message = row->message ? row->message : "a report";
	struct kernel_error *error = find_or_add(errors, message, row->comm, MAX_KERNEL_ERRORS / 2);

	/* One warning in many programs must not crowd out another. */
	if (!error)
		error = find_or_add(errors, message, NULL, MAX_KERNEL_ERRORS);
	errors->reports[kernel_message_kind(message)]++;
	if (!error) {
		errors->dropped++;
		return;
	}
	error->count++;
	error->tid = row->pid;
	error->pid = row->tgid;
	error->time_us = row->time_us;
	chain_replace(&error->identity.chain, row->derived.chain);
}

void kernel_errors_begin_run(struct kernel_errors *errors)
{
	errors->has_taint = false;
}

void kernel_errors_add(struct kernel_errors *errors, const struct row *row)
{
	uint64_t gained;

	if (row->kind == ROW_KERNEL)
		add_report(errors, row);
	if (!known(row->taint))
		return;
	gained = errors->has_taint ? (uint64_t)row->taint & ~errors->taint & TAINT_ERRORS : 0;
	errors->gained_taint |= gained;
	errors->tainted_us = gained ? row->time_us : errors->tainted_us;
	errors->taint = (uint64_t)row->taint;
	errors->has_taint = true;
}

static int compare_kinds(const struct kernel_error *a, const struct kernel_error *b)
{
	return descending(b->kind, a->kind);
}

void kernel_errors_finish(struct kernel_errors *errors)
{
	uint64_t unexplained = errors->gained_taint;
	struct kernel_error *error;

	HASH_SORT(errors->all, compare_kinds);
	/* The process's own rows have come by now. */
	for (error = errors->all; error; error = error->hh.next)
		if (error->identity.chain && error->identity.chain->name)
			error->identity.program = xstrdup(error->identity.chain->name);
	for (enum report_kind kind = 0; kind < REPORT_KINDS; kind++)
		unexplained &= errors->reports[kind] ? ~report_types[kind].taint : ~UINT64_C(0);
	if (!unexplained)
		return;
	error = find_or_add(errors, NULL, NULL, SIZE_MAX);
	error->count = 1;
	error->taint = unexplained;
	error->time_us = errors->tainted_us;
}

static void error_free(struct kernel_error *error)
{
	identity_free(&error->identity);
	free(error->message);
	free(error);
}

void kernel_errors_free(struct kernel_errors *errors)
{
	HASH_RELEASE(errors->all, error_free);
	buffer_free(&errors->key);
}
