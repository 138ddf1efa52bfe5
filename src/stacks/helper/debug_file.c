// SPDX-License-Identifier: MIT
#include "stacks/helper/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "stacks/protocol.h"

static void write_hex(char hex[BUILD_ID_HEX_BYTES], const void *bytes, ssize_t count)
{
	*hex = '\0';
	for (ssize_t i = 0; i < count && 2 * count < BUILD_ID_HEX_BYTES; i++)
		snprintf(hex + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
}

void write_build_id(char hex[BUILD_ID_HEX_BYTES], Elf *elf)
{
	const void *id = NULL;
	ssize_t bytes = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;

	write_hex(hex, id, bytes);
}

static int ask(enum answer_kind kind, const struct code_file *file, const char *text)
{
	static struct answer request;

	request.kind = kind;
	request.mapping = file->mapping_index;
	snprintf(request.text, sizeof(request.text), "%s", text);
	if (send(HELPER_SOCKET, &request, sizeof(request), MSG_NOSIGNAL) < 0)
		return -1;
	return protocol_receive_file(HELPER_SOCKET);
}

static int ask_by_build_id(const struct code_file *file, const char *hex)
{
	char path[sizeof(".build-id//.debug") + BUILD_ID_HEX_BYTES];

	if (!*hex)
		return -1;
	snprintf(path, sizeof(path), ".build-id/%.2s/%s.debug", hex, hex + 2);
	return ask(ANSWER_NEEDS_FILE, file, path);
}

/* The file that several debug files share, as dwz makes it. */
static int ask_for_shared_file(const struct code_file *file)
{
	char hex[BUILD_ID_HEX_BYTES];
	const void *id = NULL;
	const char *path = "";
	Dwarf_Addr bias;
	ssize_t bytes =
		dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(file->dwfl, &bias), &path, &id);

	write_hex(hex, id, bytes);
	if (*hex && text_starts_with(path, DEBUG_FOLDER))
		return ask(ANSWER_NEEDS_FILE, file, path + strlen(DEBUG_FOLDER));
	return ask_by_build_id(file, hex);
}

/* A file of the linked name may be left from another build. */
static bool is_debug_file_of(Elf *elf, const struct code_file *file, GElf_Word crc)
{
	char hex[BUILD_ID_HEX_BYTES];
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);

	write_build_id(hex, elf);
	if (*file->build_id)
		return strcmp(hex, file->build_id) == 0;
	return bytes && crc32_z(0, (const Bytef *)bytes, size) == crc;
}

/* libdw calls this for the debug file, and once more if that refers to a shared file. */
int debug_file_find(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    const char *path, const char *link, GElf_Word crc, char **found)
{
	struct code_file *file = *data;
	Dwarf_Addr bias;
	Elf *elf;
	int fd;

	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (bias != (Dwarf_Addr)-1)
		return ask_for_shared_file(file);
	fd = ask_by_build_id(file, file->build_id);
	if (fd < 0 && link)
		fd = ask(ANSWER_NEEDS_LINKED_FILE, file, link);
	if (fd < 0)
		return -1;
	elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (file->debug_elf || !is_debug_file_of(elf, file, crc)) {
		elf_end(elf);
		close(fd);
		return -1;
	}
	file->debug_elf = elf;
	return fd;
}

Dwarf *debug_file_dwarf(struct code_file *file)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = file->own_dwarf ?: dwfl_module_getdwarf(file->dwfl, &bias);
	Elf *elf = file->debug_elf ?: dwfl_module_getelf(file->dwfl, &bias);

	/* libdw passes over a section that it cannot expand, and may be left with the small ones.
	 */
	if (!file->was_expanded && zstd_expand(&file->expanded, elf))
		dwarf = file->own_dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	file->was_expanded = true;
	return dwarf;
}

void debug_file_close(struct code_file *file)
{
	dwarf_end(file->own_dwarf);
	elf_end(file->debug_elf);
	expanded_free(&file->expanded);
}
