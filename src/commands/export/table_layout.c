// SPDX-License-Identifier: MIT
#include "commands/export/table_layout.h"

#include <string.h>

#include "base/globs.h"

#define OF_SAMPLE "Timestamp Sample Time Total_CPU_Time CPU_Threads "
#define OF_PROGRAM "Comm Start_Time UID Cgroup Program Program_Folder "
#define OF_INTERVAL "Interval Interval_CPU_ns Interval_Wait_ns "
#define OF_PROCESS                                                                                         \
	OF_SAMPLE OF_PROGRAM OF_INTERVAL                                                                   \
		"PID PPID Parent_Comm EUID Total_Process_Time Runtime_ns User_ns System_ns Wait_ns Rss "   \
		"Anonymous Swap Vss Peak_Rss Earlier_* *_Faults Exe Cgroup_V1 Cmdline Memory_Owner Execs " \
		"First_PPID Forked_By Read_Bytes Write_Bytes *_Switches Open_Files Max_Open_Files "
#define OF_THREAD OF_SAMPLE OF_PROGRAM "TGID TID Thread_Name "
#define OF_RESOURCE OF_SAMPLE "Name Start_Time "

/* A resource's table has the columns of its measures too. One that is not here has only those. */
static const struct {
	const char *kind;
	const char *name;
	const char *columns;
} tables[] = {
	{ "live", "live",
	  OF_PROCESS
	  "Pss* Shared_* Private_* Referenced LazyFree AnonHugePages *PmdMapped SwapPss Locked "
	  "KSM State Threads Age Stale Zombies Kernel_Stack Blocked_* Anonymous_Limit " },
	{ "exit", "exits",
	  OF_PROCESS
	  "Exit_Code Signal Core Cause Killer_* Fault_* Parent_Program Stack Build_IDs Stderr "
	  "Args_ID Handled_Signal Relayed Socket Stack_Overflow Name Memory_Max " },
	{ "machine", "machine", OF_SAMPLE "Lost Shmem Vmalloc_Used Page_Tables " },
	{ "cgroup", "cgroups", OF_RESOURCE "Device Memory_High Max_Read* Max_Write* " },
	{ "fs", "file_systems", OF_RESOURCE "Device " },
	{ "thread", "threads", OF_THREAD OF_INTERVAL "Hot_* " },
	{ "stack", "stacks",
	  OF_THREAD
	  "State Threads Stack Build_IDs Stack_Reason Blocked_Time Mutex_Owner Deadlock_TID Interval Leak_* " },
	{ "kernel", "kernel", OF_SAMPLE "PID TGID Comm Taint Message " },
	{ "start", "marks",
	  "Event Timestamp Time Total_CPU_Time CPU_Threads Kernel Boot_ID Measured End_Reason Lost Taint "
	  "Skipped_Hooks Kernel_Reports Log_Lost Hung_Task_Warnings Missed_Checks " },
};

static bool is_of_measure(const struct row_kind_info *kind, const struct column *column)
{
	for (const struct measure *measure = kind->measures;
	     measure < kind->measures + kind->measure_count; measure++)
		if (column->offset == measure->column ||
		    (column->offset && column->offset == measure->minus_column))
			return true;
	return false;
}

bool table_layout_of(struct table_layout *layout, enum row_kind kind)
{
	const struct row_kind_info *info = &row_kinds[kind];
	const char *wanted = OF_RESOURCE;

	*layout = (struct table_layout){ .name = info->json_key };
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (strcmp(tables[i].kind, row_kind_names[kind]) != 0)
			continue;
		layout->name = tables[i].name;
		wanted = tables[i].columns;
	}
	for (const struct column *column = columns; column < columns + column_count; column++)
		if (globs_match(wanted, column->name) ||
		    (info->measures && is_of_measure(info, column)) ||
		    (info->name_column && column->offset == info->name_column))
			layout->columns[layout->count++] = column;
	return layout->name;
}

/* SQLite and DuckDB both know these names. */
static const char *sql_type(const struct column *column)
{
	if (column->type == COLUMN_INTEGER)
		return "BIGINT";
	return column->type == COLUMN_SECONDS || column->type == COLUMN_TICKS ? "DOUBLE" : "TEXT";
}

void table_layout_write_loader(const struct table_layout *layout, enum database database, FILE *out)
{
	const char *name = layout->name;

	fprintf(out, "DROP TABLE IF EXISTS %s;\nCREATE TABLE %s (\n  Host TEXT,\n  Service TEXT",
		name, name);
	for (size_t i = 0; i < layout->count; i++)
		fprintf(out, ",\n  \"%s\" %s", layout->columns[i]->name,
			sql_type(layout->columns[i]));
	fputs("\n);\n", out);
	if (database == DATABASE_DUCKDB) {
		fprintf(out,
			"COPY %s FROM '%s.csv' (HEADER, AUTO_DETECT false, QUOTE '\"', ESCAPE '\"');\n\n",
			name, name);
		return;
	}
	/* SQLite takes an empty cell for an empty text, which is greater than any number. */
	fprintf(out,
		".import --csv --skip 1 %s.csv %s\nUPDATE %s SET\n  Host = nullif(Host, ''),\n  Service = nullif(Service, '')",
		name, name, name);
	for (size_t i = 0; i < layout->count; i++)
		fprintf(out, ",\n  \"%s\" = nullif(\"%s\", '')", layout->columns[i]->name,
			layout->columns[i]->name);
	fputs(";\n\n", out);
}
