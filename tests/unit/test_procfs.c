// SPDX-License-Identifier: MIT
#include "unit.h"

#include <errno.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "procfs/cgroup.h"
#include "procfs/counters.h"
#include "procfs/devices.h"
#include "procfs/mounts.h"
#include "procfs/rollup.h"
#include "procfs/stat.h"

TEST(rollup_is_read_by_key)
{
	struct rollup rollup;

	assert_int_equal(rollup_parse("00400000-7ffc849b0000 ---p 00000000 00:00 0 [rollup]\n"
				      "Private_Hugetlb: 4194304 kB\nPss_Future: 9 kB\n"
				      "Pss:   20 kB\nRss:   30 kB\nSwapPss: 1 kB",
				      &rollup),
			 0);
	assert_int_equal(rollup.rss, 30);
	assert_int_equal(rollup.pss, 20);
	assert_int_equal(rollup.private_hugetlb, 4194304);
	assert_int_equal(rollup.swap_pss, 1);
	assert_false(known(rollup.swap));
	assert_false(known(rollup.private_dirty));
	assert_int_equal(rollup_parse("", &rollup), -ENODATA);
}

TEST(any_subset_of_keys_in_any_order_is_read)
{
	size_t count = rollup_fields.count;

	for (int round = 0; round < 500; round++) {
		struct rollup expected, got;
		struct buffer text = { 0 };

		fields_clear(&rollup_fields, &expected);
		for (size_t i = 0; i < count; i++) {
			const struct field *field = &rollup_fields.fields[random_below(count)];
			int64_t value = (int64_t)random_below(1U << 31) * 64;

			memcpy((char *)&expected + field->offset, &value, sizeof(value));
			buffer_printf(&text, "%s: %8" PRId64 " kB\n%s_New: 7 kB\n", field->key,
				      value, field->key);
		}
		assert_int_equal(rollup_parse(buffer_string(&text), &got), 0);
		assert_memory_equal(&got, &expected, sizeof(got));
		buffer_free(&text);
	}
}

TEST(machine_ticks_are_64_bits_and_leave_out_guests)
{
	struct machine_stat stat;

	assert_int_equal(stat_parse_machine("cpu  5000000000 1 2 9000000000 3 4 5 6 700 800\n"
					    "cpu0 1\ncpu2 1\ncpu3 1\nintr 5\n",
					    &stat),
			 0);
	assert_int_equal(stat.total_ticks, 14000000021);
	assert_int_equal(stat.cpus_online, 3);
	assert_int_equal(stat_parse_machine("cpu  1 2\ncpu0 1\n", &stat), -EINVAL);
}

TEST(no_name_confuses_a_stat_line)
{
	for (int round = 0; round < 2000; round++) {
		struct buffer text = { 0 };
		struct process_stat stat;
		char comm[16] = ") R 1 (";

		if (round)
			random_text(comm, sizeof(comm));
		buffer_printf(&text,
			      "42 (%s) S 7 8 9 0 -1 4194304 11 0 12 0 13 14 0 0 -2 -5 3 0 99 5",
			      comm);
		assert_int_equal(stat_parse_process(buffer_string(&text), &stat), 0);
		assert_string_equal(stat.comm, comm);
		assert_int_equal(stat.ppid, 7);
		assert_int_equal(stat.user_ticks, 13);
		assert_int_equal(stat.system_ticks, 14);
		assert_int_equal(stat.threads, 3);
		assert_int_equal(stat.start_ticks, 99);
		text.length -= 5 + random_below(40);
		assert_int_equal(stat_parse_process(buffer_string(&text), &stat), -EINVAL);
		buffer_free(&text);
	}
}

TEST(only_the_unified_cgroup_counts)
{
	char hybrid[] = "4:memory:/v1\n0::/a b/c\n", legacy[] = "4:memory:/v1\n";

	assert_string_equal(cgroup_parse_path(hybrid, NULL), "/a b/c");
	assert_null(cgroup_parse_path(legacy, NULL));
}

TEST(the_memory_controller_is_found_among_others_in_cgroup_v1)
{
	char text[] = "5:name=memory_hog:/no\n4:cpu,memory:/a:b\n0::/v2\n";

	assert_string_equal(cgroup_parse_path(text, "memory"), "/a:b");
}

TEST(only_clean_cache_and_slab_are_reclaimable)
{
	assert_int_equal(cgroup_parse_reclaimable_kb("anon 9999999\nfile 9999999\nfile_dirty 1024\n"
						     "file_writeback 1024\nshmem 4096\n"
						     "inactive_file 8192\nactive_file 2048\n"
						     "slab_reclaimable 1024\n",
						     false),
			 9);
	assert_int_equal(cgroup_parse_reclaimable_kb("active_file 1024\ntotal_dirty 1024\n"
						     "total_active_file 4096\n",
						     true),
			 3);
	assert_int_equal(cgroup_parse_reclaimable_kb("", false), 0);
}

TEST(the_topmost_proc_mount_decides_hidepid)
{
	char hidden[] = "proc /proc proc rw 0 0\nproc /proc proc rw,gid=27,hidepid=invisible 0 0\n"
			"cgroup /sys/fs/cgroup/cpu cgroup rw,cpu 0 0\n";
	char open[] = "proc /proc proc rw,hidepid=2 0 0\nproc /proc proc rw 0 0\ntorn\n"
		      "proc /jail/proc proc hidepid=2 0 0\nnone /sys/fs/cgroup cgroup2 rw 0 0";
	struct mounts mounts = mounts_parse(hidden);

	assert_true(mounts.hidepid && mounts.cgroup_v1 && !mounts.cgroup_v2);
	assert_int_equal(mounts.proc_gid, 27);
	mounts = mounts_parse(open);
	assert_true(!mounts.hidepid && !mounts.cgroup_v1 && mounts.cgroup_v2);
}

TEST(mountinfo_gives_each_device_s_folder_and_place)
{
	char text[] = "torn\n36 35 259:2 /srv/a\\040b /mnt/c\\134 rw - ext4 /dev/x rw\n",
	     *rest = text;
	struct mount_line mount;

	assert_true(mounts_next_line(&rest, &mount));
	assert_int_equal(mount.device, 259 << 20 | 2);
	assert_string_equal(mount.root, "/srv/a b");
	assert_string_equal(mount.place, "/mnt/c\\");
	assert_string_equal(mount.type, "ext4");
	assert_string_equal(mount.options, "rw");
	assert_false(mounts_next_line(&rest, &mount));
}

TEST(a_key_is_a_whole_word_at_the_start_of_a_line)
{
	static const char events[] = "oom_kill_disable 7\nunder_oom 1\noom_kill 3\nmax 12\n";

	assert_int_equal(counters_parse_line(events, "oom_kill"), 3);
	assert_false(known(counters_parse_line(events, "oom")));
	assert_int_equal(
		counters_parse_line("Max open files    1024    4096  files\n", "Max open files"),
		1024);
}

TEST(each_version_has_its_own_word_for_no_limit)
{
	assert_false(known(cgroup_parse_limit("max 100000\n")));
	assert_false(known(cgroup_parse_limit("-1\n")));
	assert_false(known(cgroup_parse_limit("9223372036854771712\n")));
	assert_int_equal(cgroup_parse_limit("0\n"), 0);
}

TEST(a_cgroup_s_io_is_read_for_one_device)
{
	static const char v2[] = "8:0 rbps=max wbps=5\n8:16 rbps=7 wbps=max\n";
	static const char v1[] = "8:16 Read 1\n8:1 Read 2\n8:1 Write 3\nTotal 6\n";

	assert_int_equal(cgroup_parse_of_device(v2, "8:16", "rbps="), 7);
	assert_false(known(cgroup_parse_of_device(v2, "8:16", "wbps=")));
	assert_int_equal(cgroup_parse_of_device(v1, "8:1", "Write "), 3);
	assert_int_equal(cgroup_parse_of_device("8:0 9\n", "8:0", ""), 9);
}

TEST(a_device_s_line_is_read_whatever_its_width)
{
	char disks[] = "   7 0 short 1 2\n 259       0 nvme0n1 1 2 3 4 5 6 7 8 9 10 11 12\n",
	     *rest = disks;
	char net[] =
		"Inter-| Receive\n face |bytes\nlong-name.100:11 2 3 4 5 6 7 8 9 10 12 13 0 0 0 0\n";
	struct interface_stats interface;
	struct disk_stats disk;

	assert_true(devices_next_disk(&rest, &disk));
	assert_string_equal(disk.name, "nvme0n1");
	assert_int_equal(disk.write_bytes, 7 * 512);
	assert_int_equal(disk.busy_us, 10000);
	assert_false(devices_next_disk(&rest, &disk));
	rest = net;
	assert_true(devices_next_interface(&rest, &interface));
	assert_string_equal(interface.name, "long-name.100");
	assert_int_equal(interface.received_bytes, 11);
	assert_int_equal(interface.send_drops, 13);
}

TEST(snmp_s_values_go_by_their_names)
{
	static const char text[] =
		"Ip: OutSegs\nIp: 1\nTcp: MaxConn OutSegsLater OutSegs\nTcp: -1 2 3\n";

	assert_int_equal(devices_parse_snmp(text, "Tcp:", "OutSegs"), 3);
	assert_false(known(devices_parse_snmp(text, "Tcp:", "RetransSegs")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(rollup_is_read_by_key),
		CASE(any_subset_of_keys_in_any_order_is_read),
		CASE(machine_ticks_are_64_bits_and_leave_out_guests),
		CASE(no_name_confuses_a_stat_line),
		CASE(only_the_unified_cgroup_counts),
		CASE(the_memory_controller_is_found_among_others_in_cgroup_v1),
		CASE(only_clean_cache_and_slab_are_reclaimable),
		CASE(the_topmost_proc_mount_decides_hidepid),
		CASE(mountinfo_gives_each_device_s_folder_and_place),
		CASE(a_key_is_a_whole_word_at_the_start_of_a_line),
		CASE(each_version_has_its_own_word_for_no_limit),
		CASE(a_cgroup_s_io_is_read_for_one_device),
		CASE(a_device_s_line_is_read_whatever_its_width),
		CASE(snmp_s_values_go_by_their_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
