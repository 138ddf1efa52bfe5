// SPDX-License-Identifier: MIT
#include "model/columns.h"

#include <string.h>
#include <strings.h>

#define COLUMN(type, name, member, unit, help, choices)                                \
	{                                                                              \
		name, unit, help, offsetof(struct row, member), COLUMN_##type, choices \
	}
#define COUNT(name, member, help) COLUMN(INTEGER, name, member, "", help, NULL)
#define KB(name, member, help) COLUMN(INTEGER, name, member, "kB", help, NULL)
#define NS(name, member, help) COLUMN(INTEGER, name, member, "ns", help, NULL)
#define US(name, member, help) COLUMN(INTEGER, name, member, "us", help, NULL)
#define BYTES(name, member, help) COLUMN(INTEGER, name, member, "bytes", help, NULL)
#define SECONDS(name, member, help) COLUMN(SECONDS, name, member, "s", help, NULL)
#define TEXT(name, member, help) COLUMN(TEXT, name, member, "", help, NULL)

const struct column columns[] = {
	COLUMN(INTEGER, "Total_CPU_Time", total_ticks, "ticks",
	       "All CPUs' time since boot, idle included; one value per sample", NULL),
	COUNT("CPU_Threads", cpus, "CPUs online"),
	COUNT("PID", pid, "As in the recorder's own /proc"),
	TEXT("Comm", comm, "The process name"),
	KB("Rss", memory.rss, "Resident memory"),
	KB("Pss", memory.pss, "Resident memory, each page divided among its users"),
	KB("Pss_Anon", memory.pss_anon, "The anonymous part of Pss"),
	KB("Pss_File", memory.pss_file, "The file-backed part of Pss"),
	KB("Pss_Shmem", memory.pss_shmem, "The tmpfs and shared-memory part of Pss"),
	KB("Shared_Clean", memory.shared_clean, "Mapped by others too, unmodified"),
	KB("Shared_Dirty", memory.shared_dirty, "Mapped by others too, modified"),
	KB("Private_Clean", memory.private_clean, "Mapped by this process alone, unmodified"),
	KB("Private_Dirty", memory.private_dirty, "Mapped by this process alone, modified"),
	KB("Referenced", memory.referenced, "Marked as recently used"),
	KB("Anonymous", memory.anonymous, "Resident and backed by no file"),
	KB("LazyFree", memory.lazy_free, "Given back with MADV_FREE, not yet reclaimed"),
	KB("AnonHugePages", memory.anon_huge_pages, "Anonymous transparent huge pages"),
	KB("ShmemPmdMapped", memory.shmem_pmd_mapped, "Shared memory in huge pages"),
	KB("FilePmdMapped", memory.file_pmd_mapped, "Files in huge pages"),
	KB("Shared_Hugetlb", memory.shared_hugetlb, "Shared hugetlb pages; not in Rss or Pss"),
	KB("Private_Hugetlb", memory.private_hugetlb, "Private hugetlb pages; not in Rss or Pss"),
	KB("Swap", memory.swap, "Swapped out"),
	KB("SwapPss", memory.swap_pss, "Swapped out, each page divided among its users"),
	KB("Locked", memory.locked, "Locked in memory"),
	COLUMN(TICKS, "Total_Process_Time", process_time_us, "ticks",
	       "CPU time since birth, all threads; four decimals in exit rows", NULL),
	TEXT("Timestamp", timestamp, "The sample's local time"),

	COLUMN(CHOICE, "Event", event, "",
	       "live, exit, machine, kernel, start, end, part, clock, timeout, sparse or gone",
	       event_names),
	COUNT("Sample", sample, "The sample's number, from 1"),
	SECONDS("Time", time_us, "Unix time of the reading or the death"),
	SECONDS("Start_Time", start_us, "Unix time of birth; with PID it names one process"),
	COUNT("PPID", ppid, "The parent; 0 if there is none in this namespace"),
	TEXT("Parent_Comm", parent_comm, "The parent's name"),
	COUNT("UID", uid, "The real user"),
	TEXT("State", state, "As in ps; live rows"),
	COUNT("Threads", threads, "As in ps; live rows"),
	NS("Runtime_ns", runtime_ns, "Scheduled CPU time, all threads, dead ones included"),
	NS("User_ns", user_ns, "The part of Runtime_ns in user mode, as the kernel splits it"),
	NS("System_ns", system_ns, "The rest of Runtime_ns"),
	KB("Vss", vss_kb, "Address space"),
	KB("Peak_Rss", peak_rss_kb, "The highest Rss of the current program, not of its spawner"),
	KB("Pss_Dirty", memory.pss_dirty, "The modified part of Pss"),
	KB("KSM", memory.ksm, "Merged by KSM"),
	COUNT("Minor_Faults", minor_faults, "Page faults served from memory"),
	COUNT("Major_Faults", major_faults, "Page faults that waited for storage"),
	COUNT("Exit_Code", exit_code, "Unless a signal ended the process"),
	COLUMN(SIGNAL, "Signal", signal, "", "The fatal signal, such as SIGSEGV", NULL),
	COUNT("Core", core, "With Signal: 1 if a core was dumped, else 0"),
	COLUMN(CHOICE, "Cause", cause, "", "exit, fault, oom, oops or signal", cause_names),
	COUNT("Killer_PID", killer_pid, "Who sent the fatal signal; empty if the kernel did"),
	TEXT("Killer_Comm", killer_comm, "The sender's name"),
	TEXT("Fault_Addr", fault_addr, "The address that could not be accessed"),
	TEXT("Fault_Site", fault_site, "The faulting instruction, as file name and file offset"),
	TEXT("Exe", exe, "The executable, as /proc/PID/exe gives it"),
	TEXT("Cgroup", cgroup, "The cgroup v2 path"),
	TEXT("Cmdline", cmdline, "The first 2,048 bytes of the arguments; only with --cmdline"),
	SECONDS("Age", age_us,
		"Time since the last walk of its page tables; empty if there was none"),
	COUNT("Lost", lost, "Exits dropped so far; empty if exits are not watched"),
	TEXT("Kernel", kernel, "The kernel release; rows without a Sample"),
	TEXT("Boot_ID", boot_id, "The kernel's boot ID; rows without a Sample"),
	COLUMN(MEASURED, "Measured", measured, "",
	       "What the run records and what it leaves out; start and part rows", NULL),
	COUNT("Memory_Owner", memory_owner,
	      "The PID whose address space this process shares, as after vfork"),
	COLUMN(CHOICE, "End_Reason", end_reason, "",
	       "num-samples, interrupt, command or timeout; end rows", end_reason_names),
	COUNT("Row_Count", row_count,
	      "The run's live and exit rows so far; machine, part and end rows"),
	COUNT("Skipped_Hooks", skipped_hooks,
	      "Hook runs that the kernel skipped so far, at no cost of a row; part and end rows"),
	TEXT("Program", program, "The name it was started by, uncut; an interpreter's script"),
	COUNT("Execs", execs, "How often it called exec; empty if it is older than the run"),
	TEXT("Parent_Program", parent_program, "The parent's Program; exit rows"),
	COUNT("First_PPID", first_ppid, "The parent at birth, which an orphan has lost"),
	TEXT("Stack", stack, "Where it crashed or was killed, innermost frame first; exit rows"),
	TEXT("Build_IDs", build_ids, "MODULE=hex for each module with an unnamed frame"),
	TEXT("Stderr", last_words,
	     "Its last words, if it ended badly: a few lines, or with --stderr 2,048 bytes"),
	BYTES("Read_Bytes", read_bytes, "Read from storage; all threads, and no children"),
	BYTES("Write_Bytes", write_bytes, "Written to storage, or dirtied for it; likewise"),
	NS("Wait_ns", wait_ns, "Time runnable but waiting for a CPU, all threads"),
	COUNT("Voluntary_Switches", voluntary_switches, "How often its threads went to sleep"),
	COUNT("Involuntary_Switches", involuntary_switches, "How often they were preempted"),
	COUNT("Open_Files", open_files, "Open file descriptors"),
	COUNT("Zombies", zombies, "Dead children that it has not reaped; live rows"),
	NS("Busy_ns", machine.busy_ns,
	   "All CPUs' time at work since boot; machine rows, like the next ten"),
	NS("Iowait_ns", machine.iowait_ns, "Their idle time while a task waited for storage"),
	NS("Steal_ns", machine.steal_ns, "Their time taken by the hypervisor"),
	COUNT("Forks", machine.forks, "Processes and threads started since boot"),
	KB("Mem_Total", machine.mem_total, "MemTotal of /proc/meminfo"),
	KB("Mem_Available", machine.mem_available, "What could be had without swapping"),
	KB("Swap_Used", machine.swap_used, "Swap space in use"),
	KB("Slab_Unreclaimable", machine.slab_unreclaimable,
	   "Kernel objects that cannot be dropped"),
	US("Pressure_CPU_us", machine.pressure_cpu_us, "Time in which some task waited for a CPU"),
	US("Pressure_Memory_us", machine.pressure_memory_us, "Likewise for memory"),
	US("Pressure_IO_us", machine.pressure_io_us, "Likewise for storage"),
	TEXT("Kernel_Stack", kernel_stack,
	     "Where a thread in uninterruptible sleep waits, innermost first; live rows"),
	COUNT("Blocked_TID", blocked_tid,
	      "That thread; of several, the one that has waited longest"),
	SECONDS("Blocked_Time", blocked_us, "Since the first sample that found it in this sleep"),
	COUNT("Taint", taint, "The kernel's taint mask; kernel rows, and those without a Sample"),
	TEXT("Message", message, "The kind of report and the kernel function; kernel rows"),
	COUNT("TGID", tgid, "The process of the thread that PID names; kernel rows"),
	COUNT("Kernel_Reports", kernel_reports,
	      "The kernel's reports so far, with a row or not; part and end rows"),
	COUNT("Log_Lost", log_lost,
	      "Records of its log that were overwritten unread so far; part and end rows"),
	SECONDS("Last_Mark", last_mark_us,
		"The Time of the latest row that is not live, exit, gone or machine; machine rows"),
	SECONDS("Last_Crash", last_crash_us,
		"The Time of the run's latest crash row, if any; machine rows"),
	COUNT("All_Rows", all_rows,
	      "1 if no live row of this sample is left out; machine rows, with --rows changed"),
	COUNT("Stale", stale,
	      "1 if the memory cells are estimates: the counters have moved since the last walk"),
	BYTES("CSV_Bytes", csv_bytes,
	      "In a full recording, the length of its CSV so far; machine, start, part and end rows"),
	COUNT("CSV_CRC", csv_crc, "The CRC-32 of that text"),
	KB("Earlier_Peak_Rss", earlier_peak_kb, "The highest Rss that it had before an exec"),
	TEXT("Earlier_Program", earlier_program, "Its Program at that peak"),
};

const size_t column_count = ARRAY_SIZE(columns);

_Static_assert(offsetof(struct row, derived) == ARRAY_SIZE(columns) * sizeof(int64_t),
	       "each member of the row has a column");

const struct column *column_find(const char *name, size_t length)
{
	for (size_t i = 0; i < column_count; i++)
		if (strlen(columns[i].name) == length &&
		    strncasecmp(columns[i].name, name, length) == 0)
			return &columns[i];
	return NULL;
}
