// SPDX-License-Identifier: MIT
#include "pipeline/redact.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/globs.h"
#include "base/hash.h"
#include "model/names.h"
#include "model/service.h"
#include "model/stack.h"

#define SECRETS (HAS_CMDLINE | HAS_STDERR | HAS_LAST_WORDS)
#define ID_DIGITS 64

/* The folders of a cgroup's path that a service is named by. */
static const char service_folders[] =
	"*.service *.scope *.slice docker moby default k8s.io kubepods burstable besteffort pod*-* lxc lxc.payload* ";
static const char common_mounts[] =
	"/ /boot /boot/efi /dev/shm /home /opt /run /srv /tmp /usr /var /var/log ";
static const char plain_devices[] =
	"tmpfs sd* vd* xvd* nvme* /dev/sd* /dev/vd* /dev/xvd* /dev/nvme* ";

struct numbered {
	UT_hash_handle hh;
	unsigned int number;
	char text[];
};

enum made_text {
	MADE_FOLDER,
	MADE_CGROUP,
	MADE_CGROUP_V1,
	MADE_NAME,
	MADE_STACK,
	MADE_TEXTS,
};

struct redactor {
	struct source_ops ops; /* first, so that the source's `ops` leads here */
	const struct source_ops *inner;
	struct source *source;
	char host[HOST_BYTES];
	struct numbered *numbered;
	struct buffer made[MADE_TEXTS];
	row_fn *take;
	void *context;
};

/* Appends `word` and the number that goes with the text. */
static void add_alias(struct redactor *redactor, struct buffer *out, const char *word,
		      const char *text, size_t length)
{
	struct numbered *entry;

	HASH_FIND(hh, redactor->numbered, text, length, entry);
	if (!entry) {
		entry = xcalloc(1, sizeof(*entry) + length);
		entry->number = HASH_COUNT(redactor->numbered) + 1;
		memcpy(entry->text, text, length);
		HASH_ADD_KEYPTR(hh, redactor->numbered, entry->text, length, entry);
	}
	buffer_printf(out, "%s%u", word, entry->number);
}

static struct buffer *begin_text(struct redactor *redactor, enum made_text which)
{
	redactor->made[which].length = 0;
	return &redactor->made[which];
}

/* Copies of one program in folders with made-up names stay one program. */
static const char *redact_folder(struct redactor *redactor, const char *folder)
{
	struct buffer *out = begin_text(redactor, MADE_FOLDER), family = { 0 };

	if (!folder)
		return NULL;
	folder_add_family(&family, folder);
	add_alias(redactor, out, "/folder", buffer_string(&family), family.length);
	buffer_free(&family);
	return buffer_string(out);
}

static const char *redact_cgroups(struct redactor *redactor, enum made_text which,
				  const char *paths)
{
	struct buffer *out = begin_text(redactor, which);

	for (const char *at = paths; at && *at;) {
		size_t between = strspn(at, "/" PATH_SEPARATOR),
		       length = strcspn(at + between, "/" PATH_SEPARATOR);

		buffer_append(out, at, between);
		at += between;
		if (!length || globs_match_part(service_folders, at, length) ||
		    strspn(at, "0123456789abcdef") == ID_DIGITS)
			buffer_append(out, at, length);
		else
			add_alias(redactor, out, "cgroup", at, length);
		at += length;
	}
	return paths ? buffer_string(out) : NULL;
}

static const char *redact_name(struct redactor *redactor, const struct row *row)
{
	struct buffer *out = begin_text(redactor, MADE_NAME);

	if (!row->name || *row->name != '/' || globs_match(common_mounts, row->name))
		return row->name;
	if (row->kind != ROW_FS)
		return redact_cgroups(redactor, MADE_NAME, row->name);
	add_alias(redactor, out, "/mount", row->name, strlen(row->name));
	return buffer_string(out);
}

static const char *without_folder(const char *path)
{
	return path ? basename(path) : NULL;
}

/* A Go function has its module's path, which can be a folder's. */
static const char *redact_stack(struct redactor *redactor, const char *cell)
{
	struct buffer *out = begin_text(redactor, MADE_STACK);
	struct stack stack;

	if (!cell || !strchr(cell, '/'))
		return cell;
	stack_parse(&stack, cell);
	for (struct frame *frame = stack.frames; frame < stack.frames + stack.count; frame++) {
		if (frame->function && !strstr(frame->function, "operator/"))
			frame->function = basename(frame->function);
		frame->module = without_folder(frame->module);
		frame->source = without_folder(frame->source);
	}
	stack_write(out, stack.frames, stack.count, stack.cut);
	return buffer_string(out);
}

static void redact_source(struct redactor *redactor)
{
	redactor->source->sample.measured &= ~SECRETS;
	memcpy(redactor->source->host, redactor->host, HOST_BYTES);
}

static int take_row(void *context, const struct row *given)
{
	struct redactor *redactor = context;
	struct row row = *given;

	redact_source(redactor);
	if (known(row.measured))
		row.measured &= (int64_t)~SECRETS;
	row.cmdline = row.last_words = NULL;
	row.host = row.host && *redactor->host ? redactor->host : NULL;
	row.exe = without_folder(row.exe);
	row.program_folder = redact_folder(redactor, row.program_folder);
	row.cgroup = redact_cgroups(redactor, MADE_CGROUP, row.cgroup);
	row.cgroup_v1 = redact_cgroups(redactor, MADE_CGROUP_V1, row.cgroup_v1);
	row.name = redact_name(redactor, &row);
	row.stack = redact_stack(redactor, row.stack);
	/* A volume group is often named after its host. */
	row.device = row.device && globs_match(plain_devices, row.device) ? row.device : NULL;
	return redactor->take(redactor->context, &row);
}

static int next_sample(struct source *source, bool may_skip)
{
	struct redactor *redactor = (struct redactor *)source->ops;
	int got = redactor->inner->next(source, may_skip);

	redact_source(redactor);
	return got;
}

static int read_rows(struct source *source, row_fn *take, void *context)
{
	struct redactor *redactor = (struct redactor *)source->ops;
	int err;

	redactor->take = take;
	redactor->context = context;
	err = redactor->inner->read_rows(source, take_row, redactor);
	redact_source(redactor);
	return err;
}

static void repeat(struct source *source, int64_t pid)
{
	const struct source_ops *inner = ((struct redactor *)source->ops)->inner;

	if (inner->repeat)
		inner->repeat(source, pid);
}

static void close_source(struct source *source)
{
	struct redactor *redactor = (struct redactor *)source->ops;

	redactor->inner->close(source);
	HASH_RELEASE(redactor->numbered, free);
	for (enum made_text which = 0; which < MADE_TEXTS; which++)
		buffer_free(&redactor->made[which]);
	free(redactor);
}

void source_redact(struct source *source, const char *host)
{
	struct redactor *redactor = xcalloc(1, sizeof(*redactor));

	redactor->ops = (struct source_ops){
		.next = next_sample, .read_rows = read_rows, .close = close_source, .repeat = repeat
	};
	redactor->inner = source->ops;
	redactor->source = source;
	snprintf(redactor->host, sizeof(redactor->host), "%s", host ?: "");
	source->ops = &redactor->ops;
	redact_source(redactor);
}
