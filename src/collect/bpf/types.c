// SPDX-License-Identifier: MIT
#include "collect/bpf/types.h"

#include <bpf/btf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/hash.h"

#define FLAVOUR "___" /* mm_struct___atomic is another kernel's mm_struct */

struct name {
	UT_hash_handle hh;
};

struct subset {
	const struct btf *kernel;
	struct btf *btf;
	__u32 *ids; /* for each kernel type ID, the ID in `btf`; or 0 */
};

static const char *name_of(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type)
		       ? btf__name_by_offset(btf, type->name_off)
		       : "";
}

static struct name *names_in(const struct btf *btf)
{
	struct name *names = NULL;

	for (__u32 id = 1; id < btf__type_cnt(btf); id++) {
		const char *text = name_of(btf, id), *flavour = strstr(text, FLAVOUR);
		size_t length = flavour ? (size_t)(flavour - text) : strlen(text);
		struct name *name;

		if (!length)
			continue;
		name = xcalloc(1, sizeof(*name));
		HASH_ADD_KEYPTR(hh, names, text, length, name);
	}
	return names;
}

/* Returns the ID in the subset. The copy still refers to nested types by the kernel's IDs. */
static __u32 add_type(struct subset *subset, __u32 id)
{
	if (id && !subset->ids[id]) {
		int added = btf__add_type(subset->btf, subset->kernel,
					  btf__type_by_id(subset->kernel, id));

		if (added < 0)
			out_of_memory();
		subset->ids[id] = (__u32)added;
	}
	return subset->ids[id];
}

/* Where type `id` stores the ID of its nested type `index`; or NULL. Valid until add_type(). */
static __u32 *inner_type(const struct subset *subset, __u32 id, __u32 index)
{
	struct btf_type *type = (struct btf_type *)btf__type_by_id(subset->btf, id);

	if (btf_is_composite(type))
		return index < btf_vlen(type) ? &btf_members(type)[index].type : NULL;
	if (btf_is_array(type) && index < 2)
		return index ? &btf_array(type)->index_type : &btf_array(type)->type;
	/* A pointer's target matters only if the BPF programs name that type too. */
	if (btf_is_ptr(type))
		type->type = 0;
	return !index && (btf_is_typedef(type) || btf_is_mod(type)) ? &type->type : NULL;
}

static void add_inner_types(struct subset *subset)
{
	for (__u32 id = 1; id < btf__type_cnt(subset->btf); id++) {
		for (__u32 index = 0; inner_type(subset, id, index); index++) {
			__u32 added = add_type(subset, *inner_type(subset, id, index));

			*inner_type(subset, id, index) = added;
		}
	}
}

static int write_types(int fd, const struct btf *kernel, const struct btf *own)
{
	__u32 count = btf__type_cnt(kernel), bytes;
	struct subset subset = { kernel, btf__new_empty(), xcalloc(count, sizeof(__u32)) };
	struct name *names = names_in(own), *name;
	const void *data;
	int err;

	if (!subset.btf)
		out_of_memory();
	for (__u32 id = 1; id < count; id++) {
		const char *text = name_of(kernel, id);

		name = NULL;
		if (*text)
			HASH_FIND_STR(names, text, name);
		if (name)
			add_type(&subset, id);
	}
	add_inner_types(&subset);
	data = btf__raw_data(subset.btf, &bytes);
	err = data ? blocking_write(fd, data, bytes) : -ENOMEM;
	HASH_RELEASE(names, free);
	btf__free(subset.btf);
	free(subset.ids);
	return err;
}

int bpf_types_open(const struct btf *kernel, const struct btf *own)
{
	int fd = memfd_create("types", MFD_CLOEXEC);
	int err = fd < 0 ? -errno : write_types(fd, kernel, own);

	if (err && fd >= 0)
		close(fd);
	return err ?: fd;
}
