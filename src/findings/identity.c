// SPDX-License-Identifier: MIT
#include "findings/identity.h"

#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "model/service.h"
#include "pipeline/chains.h"

#define MAX_KEY_TEXT_BYTES 512

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

int identity_compare(const struct identity *a, const struct identity *b)
{
	int order = strcmp(identity_name(a), identity_name(b));

	if (!order)
		order = compare_texts(a->folder, b->folder);
	if (!order)
		order = compare_texts(a->service, b->service);
	return order ? order : strcmp(a->comm, b->comm);
}

struct identity identity_copy(const struct identity *identity)
{
	return (struct identity){ xstrdup(identity->comm),
				  identity->program ? xstrdup(identity->program) : NULL,
				  identity->service ? xstrdup(identity->service) : NULL,
				  chain_hold(identity->chain),
				  .folder = identity->folder ? xstrdup(identity->folder) : NULL };
}

void identity_free(struct identity *identity)
{
	free((char *)identity->comm);
	free((char *)identity->program);
	free((char *)identity->service);
	free((char *)identity->folder);
	chain_release(identity->chain);
	*identity = (struct identity){ 0 };
}

void identity_replace(struct identity *kept, struct identity identity)
{
	identity_free(kept);
	*kept = identity_copy(&identity);
}

void identity_update(struct identity *kept, const struct identity *identity)
{
	if (!kept->comm || identity_compare(kept, identity))
		identity_replace(kept, *identity);
}

void key_add(struct buffer *key, const char *text)
{
	if (text)
		buffer_append(key, text, strnlen(text, MAX_KEY_TEXT_BYTES));
	buffer_append(key, "", 1);
}

void identity_begin_key(struct buffer *key, const struct identity *identity)
{
	key->length = 0;
	key_add(key, identity_name(identity));
	key_add(key, identity->folder);
	key_add(key, identity->service);
}

void identity_begin_family_key(struct buffer *key, const struct identity *identity)
{
	char family[SERVICE_BYTES];

	key->length = 0;
	key_add(key, identity_name(identity));
	folder_add_family(key, identity->folder);
	key_add(key, NULL);
	key_add(key, service_family(family, identity->service));
}

void identity_merge(struct identity *kept, struct identity later)
{
	bool changes_folders =
		kept->changes_folders || (kept->comm && compare_texts(kept->folder, later.folder));
	char family[SERVICE_BYTES];

	if (kept->comm && compare_texts(kept->service, later.service))
		later.service = service_family(family, later.service);
	identity_update(kept, &later);
	kept->changes_folders = changes_folders;
}
