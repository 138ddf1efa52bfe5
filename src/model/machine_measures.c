// SPDX-License-Identifier: MIT
#include "model/machine_measures.h"

const struct measure machine_measures[MACHINE_MEASURES] = {
	[MACHINE_BUSY] = { COUNTER(machine.busy_ns, NS), .key = "busy_seconds", .title = "busy",
			   .metric = "busy_seconds_total", .help = "All CPUs' time at work." },
	[MACHINE_IOWAIT] = { COUNTER(machine.iowait_ns, NS), .key = "iowait_seconds",
			     .title = "iowait", .metric = "iowait_seconds_total",
			     .help = "Their idle time while a task waited for storage." },
	[MACHINE_STEAL] = { COUNTER(machine.steal_ns, NS), .key = "steal_seconds", .title = "steal",
			    .metric = "steal_seconds_total",
			    .help = "Their time taken by the hypervisor." },
	[MACHINE_FORKS] = { COUNTER(machine.forks, COUNT), .key = "forks", .title = "forks",
			    .metric = "forks_total", .help = "Processes and threads started." },
	[MACHINE_MEM_TOTAL] = { GAUGE(machine.mem_total, KB), .key = "mem_total_kb",
				.title = "memory", .metric = "memory_bytes",
				.help = "The machine's memory." },
	[MACHINE_MEM_USED] = { GAUGE(machine.mem_available, KB), .key = "mem_used_kb",
			       .title = "memory in use", .metric = "memory_used_bytes",
			       .help = "That, less what is available." },
	[MACHINE_SWAP_USED] = { GAUGE(machine.swap_used, KB), .key = "swap_used_kb",
				.title = "swap in use", .metric = "swap_used_bytes",
				.help = "Swap space in use." },
	[MACHINE_SLAB] = { GAUGE(machine.slab_unreclaimable, KB), .key = "slab_unreclaimable_kb",
			   .title = "unreclaimable slab", .metric = "slab_unreclaimable_bytes",
			   .help = "Kernel objects that cannot be dropped." },
	[MACHINE_PRESSURE_CPU] = { COUNTER(machine.pressure_cpu_us, US),
				   .key = "pressure_cpu_seconds", .title = "CPU pressure",
				   .metric = "pressure_cpu_seconds_total",
				   .help = "Time in which some task waited for a CPU." },
	[MACHINE_PRESSURE_MEMORY] = { COUNTER(machine.pressure_memory_us, US),
				      .key = "pressure_memory_seconds", .title = "memory pressure",
				      .metric = "pressure_memory_seconds_total",
				      .help = "Time in which some task waited for memory." },
	[MACHINE_PRESSURE_IO] = { COUNTER(machine.pressure_io_us, US), .key = "pressure_io_seconds",
				  .title = "I/O pressure", .metric = "pressure_io_seconds_total",
				  .help = "Time in which some task waited for storage." },
};

int64_t machine_measure_value(enum machine_measure_id id, const struct row *row)
{
	int64_t value = row_number_at(row, machine_measures[id].column);

	return id == MACHINE_MEM_USED ? growth_of(value, row->machine.mem_total) : value;
}
