// SPDX-License-Identifier: MIT
#include "stacks/helper/names.h"

#include <dwarf.h>
/* demangle.h declares an xcalloc() and an xstrdup() of its own. The demanglers use neither. */
#define xcalloc libiberty_xcalloc
#define xstrdup libiberty_xstrdup
#include <libiberty/demangle.h>
#undef xcalloc
#undef xstrdup

#include "base/hash.h"
#include "model/stack.h"
#include "stacks/helper/debug_file.h"
#include "stacks/helper/go.h"

#define MAX_SCOPES 64
#define MAX_CACHED_NAMES 2048

/* Cached because libc's debug file takes some 50 ms to read, and most stacks share its frames. */
struct cached_name {
	struct name_key {
		struct file_id file;
		uint64_t address;
		uint64_t name_hash;
	} key;
	UT_hash_handle hh;
	struct named_address named;
	char frames[];
};

static struct cached_name *name_cache;

/* Without the version of `free@GLIBC_2.2.5`, or the compiler's suffix in `parse.cold`. */
static char *readable_name(const char *symbol)
{
	static const char *const suffixes[] = { "@",	  ".cold",	".constprop.", ".isra.",
						".llvm.", ".lto_priv.", ".part." };
	char *name = xstrdup(symbol), *demangled, *suffix;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if ((suffix = strstr(name, suffixes[i])) && suffix > name && suffix[-1] != '.')
			*suffix = '\0';
	/* Rust's first, since its older names are valid as C++ too. */
	demangled = rust_demangle(name, 0);
	if (!demangled)
		demangled = cplus_demangle_v3(name, 0);
	if (!demangled)
		return name;
	free(name);
	return demangled;
}

static void write_frame(struct buffer *out, struct named_address *named, struct frame frame,
			const char *symbol)
{
	char *function = symbol && *symbol ? readable_name(symbol) : NULL;

	frame.function = function;
	frame.source = frame.source ? basename(frame.source) : NULL;
	frame_write(out, &frame);
	buffer_append(out, "", 1);
	named->count++;
	named->has_function = function;
	free(function);
}

/* In a stripped file, the nearest symbol is often another function's. */
static const char *find_symbol(Dwfl_Module *module, uint64_t address)
{
	GElf_Off offset;
	GElf_Sym symbol;
	const char *name =
		dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);

	return name && (offset < symbol.st_size || !offset) ? name : NULL;
}

/* clang writes no index of addresses, so each unit may have to be asked. */
static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
		return true;
	for (Dwarf_CU *next = NULL; !dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL);)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

/*
 * The path from the unit down to the innermost scope that holds the address. Returns its length.
 * dwarf_getscopes() misses what is in a namespace, or was inlined from another unit.
 */
static size_t find_scopes(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die path[MAX_SCOPES])
{
	size_t depth = 0, found = 0;

	if (dwarf_child(unit, path))
		return 0;
	for (;;) {
		if (dwarf_haspc(&path[depth], address) > 0)
			found = depth + 1;
		if (depth + 1 < MAX_SCOPES && !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (depth >= found && dwarf_siblingof(&path[depth], &path[depth]))
			if (!depth--)
				return 0;
		if (depth < found)
			return found;
	}
}

static const char *inlined_name(Dwarf_Die *scope)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));

	return name ? name : dwarf_diename(scope);
}

static void move_to_caller(struct frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	frame->source = NULL;
	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	frame->source = dwarf_filesrc(files, file, NULL, NULL);
	frame->line = (int64_t)line;
}

/* Writes the frames inlined at its address, and leaves the outer function's line in `frame`. */
static void write_inlined(struct buffer *out, struct named_address *named, struct frame *frame,
			  Dwarf *dwarf)
{
	Dwarf_Addr address = frame->address;
	Dwarf_Die path[MAX_SCOPES], unit;
	Dwarf_Line *line =
		dwarf && find_unit(dwarf, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
	int number;

	if (!line || dwarf_lineno(line, &number))
		return;
	frame->source = dwarf_linesrc(line, NULL, NULL);
	frame->line = number;
	for (size_t i = find_scopes(&unit, address, path); i--;) {
		if (dwarf_tag(&path[i]) != DW_TAG_inlined_subroutine)
			continue;
		write_frame(out, named, *frame, inlined_name(&path[i]));
		move_to_caller(frame, &unit, &path[i]);
	}
}

static struct named_address look_up(const struct module *module, uint64_t address)
{
	struct frame frame = { .module = module ? mapping_name(module->mapping) : NULL };
	struct code_file *file = module ? module->file : NULL;
	struct named_address named = { 0 };
	static struct buffer frames;
	Dwarf_Addr bias;

	frames.length = 0;
	frame.address = frame.module ? address - module->bias : address;
	if (file) {
		write_inlined(&frames, &named, &frame, debug_file_dwarf(file));
		frame.function = find_symbol(file->dwfl, frame.address + file->bias);
	}
	if (file && !frame.source)
		go_name_frame(dwfl_module_getelf(file->dwfl, &bias), &frame);
	write_frame(&frames, &named, frame, frame.function);
	named.frames = frames.data;
	named.bytes = frames.length;
	return named;
}

struct named_address names_find(const struct module *module, uint64_t address)
{
	struct name_key key;
	struct named_address named;
	struct cached_name *cached;

	if (!module || !module->file)
		return look_up(module, address);
	key = (struct name_key){ module->mapping->file, address - module->bias,
				 text_hash(mapping_name(module->mapping)) };
	HASH_FIND(hh, name_cache, &key, sizeof(key), cached);
	if (cached)
		return cached->named;
	if (HASH_COUNT(name_cache) == MAX_CACHED_NAMES)
		HASH_RELEASE(name_cache, free);
	named = look_up(module, address);
	cached = xcalloc(1, sizeof(*cached) + named.bytes);
	named.frames = memcpy(cached->frames, named.frames, named.bytes);
	cached->key = key;
	cached->named = named;
	HASH_ADD(hh, name_cache, key, sizeof(key), cached);
	return named;
}
