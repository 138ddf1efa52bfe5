// SPDX-License-Identifier: MIT
#include "collect/taskstats/socket.h"

#include <errno.h>
#include <linux/acct.h>
#include <linux/genetlink.h>
#include <linux/sock_diag.h>
#include <linux/taskstats.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"
#include "collect/taskstats/netlink.h"

#define VALUE_BYTES 32
#define FIRST_VERSION_WITH_TGID 12 /* Linux 5.19 */
#define BROKEN_VERSION 15	   /* Linux 6.14 put new fields between the old ones */
#define LAST_THREAD 0x20	   /* AGROUP, in ac_flag */

/* One message. The kernel's struct has grown with time; what it lacks is zero here. */
struct message {
	struct taskstats thread;
	struct taskstats group;
	uint32_t tgid; /* with `group`, if this was the last of several threads */
	uint16_t family;
};

/* -EAGAIN if no message waits. With MSG_PEEK the message stays in the socket. */
static int receive(const struct taskstats_socket *socket, int flags, struct message *message)
{
	struct netlink_span attributes, thread, group;
	struct netlink_message bytes;
	int err = netlink_receive(socket->fd, flags, &bytes, &attributes);

	*message = (struct message){ 0 };
	if (err || attributes.bytes < sizeof(struct genlmsghdr))
		return err ? err : -EBADMSG;
	attributes.at += sizeof(struct genlmsghdr);
	attributes.bytes -= sizeof(struct genlmsghdr);
	if (bytes.header.nlmsg_type == GENL_ID_CTRL) {
		netlink_copy(&message->family, sizeof(message->family),
			     netlink_attribute(attributes, CTRL_ATTR_FAMILY_ID));
		return 0;
	}
	thread = netlink_attribute(attributes, TASKSTATS_TYPE_AGGR_PID);
	group = netlink_attribute(attributes, TASKSTATS_TYPE_AGGR_TGID);
	netlink_copy(&message->thread, sizeof(message->thread),
		     netlink_attribute(thread, TASKSTATS_TYPE_STATS));
	netlink_copy(&message->group, sizeof(message->group),
		     netlink_attribute(group, TASKSTATS_TYPE_STATS));
	netlink_copy(&message->tgid, sizeof(message->tgid),
		     netlink_attribute(group, TASKSTATS_TYPE_TGID));
	return 0;
}

/* A command with one attribute. */
static int request(const struct taskstats_socket *socket, uint16_t family, uint8_t command,
		   uint16_t type, const void *value, size_t bytes)
{
	struct {
		struct genlmsghdr generic;
		struct nlattr attribute;
		char value[VALUE_BYTES];
	} payload = { { .cmd = command, .version = TASKSTATS_GENL_VERSION },
		      { (uint16_t)(sizeof(struct nlattr) + bytes), type },
		      "" };

	memcpy(payload.value, value, bytes);
	return netlink_send(socket->fd, family, &payload,
			    sizeof(payload) - VALUE_BYTES + roundup(bytes, (size_t)NLA_ALIGNTO));
}

static int find_family(const struct taskstats_socket *socket, uint16_t *family)
{
	struct message answer = { 0 };
	int err = request(socket, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME,
			  TASKSTATS_GENL_NAME, sizeof(TASKSTATS_GENL_NAME));

	if (!err)
		err = receive(socket, 0, &answer);
	*family = answer.family;
	return err;
}

/* Asks for this process's own taskstats, which show the version and the fields that are filled. */
static int find_version(struct taskstats_socket *socket, uint16_t family, uint16_t *version)
{
	const uint32_t pid = (uint32_t)getpid();
	struct message answer = { 0 };
	int err = request(socket, family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_PID, &pid,
			  sizeof(pid));

	if (!err)
		err = receive(socket, 0, &answer);
	socket->has_runtime = answer.thread.cpu_count;
	*version = answer.thread.version;
	return err;
}

static void *do_nothing(void *argument)
{
	return argument;
}

/* In a network namespace, registering succeeds but nothing is sent. So test with a thread exit. */
static int listen_to_all_cpus(const struct taskstats_socket *socket, uint16_t family)
{
	struct message first;
	pthread_t thread;
	char cpus[VALUE_BYTES];
	int err;

	snprintf(cpus, sizeof(cpus), "0-%d", get_nprocs_conf() - 1);
	err = request(socket, family, TASKSTATS_CMD_GET, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cpus,
		      strlen(cpus) + 1);
	if (!err)
		err = thread_start(&thread, do_nothing, NULL);
	if (err)
		return err;
	pthread_join(thread, NULL);
	return receive(socket, MSG_PEEK, &first);
}

static int explain_failure(struct refusal *refusal, int err)
{
	if (err == -ENOENT || err == -EPROTONOSUPPORT || err == -EAFNOSUPPORT)
		return refuse(refusal, err,
			      "the kernel lacks it, or hides it from this network namespace",
			      "build with CONFIG_TASKSTATS=y, and run in the host's");
	if (err == -EPERM)
		return refuse(refusal, err, "that takes CAP_NET_ADMIN on the host", "grant it");
	if (err == -EAGAIN)
		return refuse(refusal, -ENETUNREACH, "it sends nothing to a network namespace",
			      "run in the host's");
	return refuse(refusal, err, strerror(-err), "see the limits of this process");
}

int taskstats_open(struct taskstats_socket *socket, struct refusal *refusal)
{
	uint16_t family = 0, version = 0;
	int err;

	*socket = (struct taskstats_socket){ .fd = -1, .empty_ns = boot_ns() };
	if (backend_in_pid_namespace())
		return refuse(refusal, -EINVAL, "it sends nothing to a PID namespace",
			      "run in the host's");
	socket->fd = netlink_open(NETLINK_GENERIC, 0);
	err = socket->fd < 0 ? socket->fd : find_family(socket, &family);
	if (!err)
		err = find_version(socket, family, &version);
	if (err)
		return explain_failure(refusal, err);
	if (version == BROKEN_VERSION)
		return refuse(refusal, -EPROTO, "this kernel has its broken version 15",
			      "use Linux 6.15 or later");
	if (version < FIRST_VERSION_WITH_TGID && (err = thread_owners_open(&socket->owners)))
		return refuse(
			refusal, err,
			"before Linux 5.19 it needs the process connector, to tell threads apart",
			"build the kernel with CONFIG_PROC_EVENTS=y, and run in the host's network namespace");
	err = listen_to_all_cpus(socket, family);
	return err ? explain_failure(refusal, err) : 0;
}

void taskstats_close(struct taskstats_socket *socket)
{
	if (socket->fd >= 0)
		close(socket->fd);
	thread_owners_close(socket->owners);
}

/* The start and the age are both rounded down, so their sum can be almost two seconds short. */
int64_t taskstats_overdue_ns(int64_t start_s, int64_t age_us, int64_t now_ns)
{
	return MAX(now_ns - (start_s + age_us / US_PER_S + 2) * NS_PER_S, 0);
}

/* The time of reading stands for the exit's, unless it is too late, as after a stop of the
 * recorder. */
static int64_t sent_ns(const struct taskstats_socket *socket, const struct taskstats *stats)
{
	int64_t overdue_ns =
		taskstats_overdue_ns((int64_t)stats->ac_btime64, (int64_t)stats->ac_etime,
				     clock_ns(CLOCK_REALTIME_COARSE));

	return MAX(boot_ns() - overdue_ns, socket->empty_ns);
}

static struct task_usage usage_of(const struct taskstats_socket *socket,
				  const struct taskstats *stats)
{
	return (struct task_usage){
		.runtime_ns = socket->has_runtime
				      ? (int64_t)stats->cpu_run_virtual_total
				      : (int64_t)(stats->ac_utime + stats->ac_stime) * NS_PER_US,
		.user_ns = (int64_t)stats->ac_utime * NS_PER_US,
		.system_ns = (int64_t)stats->ac_stime * NS_PER_US,
		.wait_ns = (int64_t)stats->cpu_delay_total,
		.minor_faults = (int64_t)stats->ac_minflt,
		.major_faults = (int64_t)stats->ac_majflt,
		.read_bytes = (int64_t)stats->read_bytes,
		.write_bytes = (int64_t)stats->write_bytes,
		.voluntary_switches = (int64_t)stats->nvcsw,
		.involuntary_switches = (int64_t)stats->nivcsw,
	};
}

static void decode(struct taskstats_socket *socket, const struct message *message,
		   struct task_exit *thread)
{
	const struct taskstats *stats = &message->thread;
	int64_t end_ns = sent_ns(socket, stats);

	*thread = (struct task_exit){
		.tid = (int32_t)stats->ac_pid,
		.pid = (int32_t)stats->ac_tgid,
		.ppid = (int32_t)stats->ac_ppid,
		.uid = stats->ac_uid,
		.status = (int)stats->ac_exitcode,
		.last = stats->ac_flag & LAST_THREAD,
		.signalled = stats->ac_flag & AXSIG,
		.forked_only = stats->ac_flag & AFORK,
		.start_ns = end_ns - (int64_t)stats->ac_etime * NS_PER_US,
		.end_ns = end_ns,
		.peak_rss_kb = (int64_t)stats->hiwater_rss,
		.usage = usage_of(socket, stats),
		.group_runtime_ns = (int64_t)message->group.cpu_run_virtual_total,
		.group_wait_ns = (int64_t)message->group.cpu_delay_total,
	};
	memcpy(thread->comm, stats->ac_comm, sizeof(thread->comm) - 1);
	if (socket->owners) {
		int32_t owner = thread_owners_take(socket->owners, thread->tid);

		thread->pid = message->tgid ? (int32_t)message->tgid : owner ? owner : thread->tid;
		thread->last = message->tgid || !owner;
	}
	thread->threaded = message->tgid || !thread->last;
}

bool taskstats_read(struct taskstats_socket *socket, struct task_exit *thread)
{
	int64_t asked_ns = boot_ns();
	struct message message;
	int err;

	while ((err = receive(socket, 0, &message)) == -ENOBUFS || err == -EBADMSG)
		socket->overflowed |= err == -ENOBUFS;
	if (socket->owners)
		thread_owners_update(socket->owners);
	if (err)
		socket->empty_ns = asked_ns;
	else
		decode(socket, &message, thread);
	return !err;
}

int64_t taskstats_dropped(const struct taskstats_socket *socket)
{
	uint32_t memory[SK_MEMINFO_VARS] = { 0 };
	socklen_t bytes = sizeof(memory);
	bool overflowed = socket->overflowed || (socket->owners && socket->owners->overflowed);

	getsockopt(socket->fd, SOL_SOCKET, SO_MEMINFO, memory, &bytes);
	return MAX(memory[SK_MEMINFO_DROPS], (int64_t)overflowed);
}
