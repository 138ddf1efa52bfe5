// SPDX-License-Identifier: MIT
#include "collect/bpf_exits.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <malloc.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/thread.h"
#include "collect/bpf_decode.h"

#define BACKLOG_BYTES (8 << 20)
#define MAX_WAITING_BYTES (128 << 20) /* beyond this the ring fills, and the kernel counts */
#define TRIM_BYTES (256 << 10)
#define MAX_PENDING (SPARE_PROCS / 4) /* each holds an entry in the kernel's table */
#define RING_RECORDS (RING_BYTES / sizeof(struct exec_record))
#define TEARDOWN_WAIT_NS NS_PER_S /* then a process's figures are taken as they stand */
#define RING_WAIT_NS (10 * NS_PER_S)
#define TEARDOWN_POLL_US 1000

enum entry_state {
	ENTRY_PENDING, /* has its exit event, and waits for the final stats */
	ENTRY_ASKED,   /* the answer is in the ring */
	ENTRY_COMPLETE,
	ENTRY_REPLACED, /* by a second exit event that has the memory */
};

struct entry {
	struct entry *next;
	UT_hash_handle hh;
	enum entry_state state;
	uint32_t bytes;
	struct final_stats stats;
	struct process_record exit_event[];
};

struct entry_list {
	struct entry *first;
	struct entry **end;
};

struct exit_queue {
	struct recorder_bpf *skeleton;
	struct images *images;
	struct ring_buffer *ring;
	int epoll_fd;
	int stop_fd;
	int backlog_fd;
	pthread_t thread;
	bool thread_started;
	struct entry_list ready; /* the main thread's alone */
	size_t ready_bytes;
	int64_t lost;
	int64_t partial;

	pthread_mutex_t lock; /* the ring, and all below */
	struct entry_list waiting;
	struct entry *pending;
	size_t waiting_bytes;
	size_t records_left;
	bool caught_up;
};

static void list_init(struct entry_list *list)
{
	list->first = NULL;
	list->end = &list->first;
}

static void list_append(struct entry_list *list, struct entry *entry)
{
	entry->next = NULL;
	*list->end = entry;
	list->end = &entry->next;
}

static struct entry *list_take_all(struct entry_list *list)
{
	struct entry *first = list->first;

	list_init(list);
	return first;
}

static void end_pending(struct exit_queue *queue, struct entry *entry, enum entry_state state)
{
	HASH_DEL(queue->pending, entry);
	entry->state = state;
}

static void take_exit_event(struct exit_queue *queue, const struct process_record *exit_event,
			    size_t bytes)
{
	struct entry *entry;

	HASH_FIND(hh, queue->pending, &exit_event->id, sizeof(exit_event->id), entry);
	if (entry && (entry->exit_event->flags & RECORD_HAS_MM))
		return;
	if (entry)
		end_pending(queue, entry, ENTRY_REPLACED);
	entry = xreallocarray(NULL, 1, sizeof(*entry) + bytes);
	entry->state = ENTRY_PENDING;
	entry->bytes = (uint32_t)(sizeof(*entry) + bytes);
	memcpy(entry->exit_event, exit_event, bytes);
	HASH_ADD_KEYPTR(hh, queue->pending, &entry->exit_event->id, sizeof(exit_event->id), entry);
	list_append(&queue->waiting, entry);
	queue->waiting_bytes += entry->bytes;
}

static void take_final_stats(struct exit_queue *queue, const struct final_stats *stats)
{
	struct entry *entry;

	HASH_FIND(hh, queue->pending, &stats->id, sizeof(stats->id), entry);
	queue->caught_up |= !stats->id.tgid;
	if (!entry)
		return;
	entry->stats = *stats;
	end_pending(queue, entry, ENTRY_COMPLETE);
}

static void take_exec(struct exit_queue *queue, const struct exec_record *exec, size_t bytes)
{
	char name[PROGRAM_BYTES];

	if (decode_exec(exec, bytes, name))
		images_add(queue->images, exec->image, name);
}

static int take_record(void *context, void *record, size_t bytes)
{
	struct exit_queue *queue = context;
	__u32 kind = *(const __u32 *)record;

	if (kind == RECORD_EXIT_EVENT)
		take_exit_event(queue, record, bytes);
	else if (kind == RECORD_EXEC)
		take_exec(queue, record, bytes);
	else
		take_final_stats(queue, record);
	return --queue->records_left ? 0 : -EAGAIN;
}

/* Takes at least what is in the ring now, and stops even if many CPUs keep filling it. */
static void drain(struct exit_queue *queue)
{
	queue->records_left = RING_RECORDS;
	ring_buffer__consume(queue->ring);
}

void exit_queue_drain(struct exit_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	drain(queue);
	pthread_mutex_unlock(&queue->lock);
}

static size_t backlog_bytes(const struct exit_queue *queue)
{
	return queue->waiting_bytes + images_new_bytes(queue->images);
}

static bool request_final_stats(const struct exit_queue *queue, struct process_id id, bool force)
{
	const __u64 args[] = { id.start_ns, id.tgid, force };

	return bpf_call(queue->skeleton->progs.fetch_final_stats, args, ARRAY_SIZE(args)) > 0;
}

/* Asks for all missing final stats. Returns how many exits up to `until_ns` still lack them. */
static size_t fetch_final_stats(struct exit_queue *queue, int64_t until_ns, bool force)
{
	struct entry *entry;
	size_t open = 0;

	for (entry = queue->pending; entry; entry = entry->hh.next)
		if (entry->state == ENTRY_PENDING &&
		    request_final_stats(queue, entry->exit_event->id, force))
			entry->state = ENTRY_ASKED;
	drain(queue);
	for (entry = queue->pending; entry; entry = entry->hh.next)
		open += (int64_t)entry->exit_event->exit_event.time_ns <= until_ns;
	return open;
}

static void *keep_ring_empty(void *argument)
{
	struct exit_queue *queue = argument;
	struct epoll_event event = { 0 };

	while (event.data.fd != queue->stop_fd) {
		if (epoll_wait(queue->epoll_fd, &event, 1, -1) < 1)
			continue;
		pthread_mutex_lock(&queue->lock);
		if (backlog_bytes(queue) < MAX_WAITING_BYTES) {
			drain(queue);
			if (HASH_COUNT(queue->pending) > MAX_PENDING)
				fetch_final_stats(queue, INT64_MAX, false);
			queue->skeleton->bss->reader_woken = false;
		}
		if (backlog_bytes(queue) > BACKLOG_BYTES)
			eventfd_write(queue->backlog_fd, 1);
		pthread_mutex_unlock(&queue->lock);
	}
	return NULL;
}

/*
 * At the end of a run, waits for the final stats of every exit so far: a large process takes a
 * while to give back its memory. The ring is read in order, so a record that a preempted task is
 * still writing hides those behind it. To know that nothing is hidden, this also asks about PID 0,
 * which is in no table. When that answer has come through the ring, so has everything sent before
 * it.
 */
static void wait_for_final_stats(struct exit_queue *queue, int64_t end_ns)
{
	int64_t now_ns = boot_ns(), waited_ns = 0;
	bool asked = false;
	size_t open;

	queue->caught_up = false;
	for (;; waited_ns = boot_ns() - now_ns) {
		asked = asked || request_final_stats(queue, (struct process_id){ 0 }, false);
		open = fetch_final_stats(queue, end_ns, waited_ns > TEARDOWN_WAIT_NS);
		if ((!open && queue->caught_up) || waited_ns > RING_WAIT_NS)
			break;
		usleep(TEARDOWN_POLL_US);
	}
	queue->lost += (int64_t)open;
}

/*
 * An exit that every program missed is counted when its task is freed, which waits for RCU. That
 * takes both exit programs to have been skipped, so this is seldom waited for.
 */
static void wait_for_freed_tasks(const struct exit_queue *queue)
{
	if (!bpf_skipped_runs(queue->skeleton->progs.on_task_exit))
		return;
	/* Each call waits for a grace period, and the frees run just after theirs. */
	for (int i = 0; i < 2; i++)
		syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}

void exit_queue_gather(struct exit_queue *queue, int64_t end_ns)
{
	int64_t until_ns = known(end_ns) ? end_ns : INT64_MAX;
	eventfd_t ignored;

	if (known(end_ns))
		wait_for_freed_tasks(queue);
	pthread_mutex_lock(&queue->lock);
	drain(queue);
	if (known(end_ns))
		wait_for_final_stats(queue, end_ns);
	else
		fetch_final_stats(queue, INT64_MAX, false);
	for (struct entry *entry = list_take_all(&queue->waiting), *next; entry; entry = next) {
		next = entry->next;
		if (entry->state < ENTRY_COMPLETE ||
		    (int64_t)entry->exit_event->exit_event.time_ns > until_ns) {
			images_use(queue->images, entry->exit_event->image);
			images_use(queue->images, entry->exit_event->exit_event.parent_image);
			list_append(&queue->waiting, entry);
			continue;
		}
		queue->waiting_bytes -= entry->bytes;
		queue->ready_bytes += entry->bytes;
		queue->partial += entry->state == ENTRY_COMPLETE &&
				  entry->stats.kind == RECORD_NO_FINAL_STATS;
		list_append(&queue->ready, entry);
	}
	queue->skeleton->bss->reader_woken = false;
	eventfd_read(queue->backlog_fd, &ignored);
	pthread_mutex_unlock(&queue->lock);
}

int exit_queue_visit(struct exit_queue *queue, exit_fn *visit, void *context)
{
	int err = 0;

	for (struct entry *entry = list_take_all(&queue->ready), *next; entry; entry = next) {
		int result = 0;

		next = entry->next;
		if (!err && entry->state == ENTRY_COMPLETE)
			result = visit(context,
				       (struct queued_exit){ entry->exit_event, &entry->stats });
		if (result == VISIT_LATER)
			list_append(&queue->ready, entry);
		else
			free(entry);
		err = MIN(err, result);
	}
	if (queue->ready_bytes > TRIM_BYTES)
		malloc_trim(0);
	queue->ready_bytes = 0;
	return err;
}

static int watch(const struct exit_queue *queue, int fd)
{
	/* Edge-triggered: one record makes the ring readable, but is not worth a wake-up. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	return epoll_ctl(queue->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

int exit_queue_open(struct exit_queue **result, struct recorder_bpf *skeleton,
		    struct images *images)
{
	struct exit_queue *queue = xcalloc(1, sizeof(*queue));
	int ring_fd = bpf_map__fd(skeleton->maps.ring), err;

	queue->skeleton = skeleton;
	queue->images = images;
	pthread_mutex_init(&queue->lock, NULL);
	list_init(&queue->waiting);
	list_init(&queue->ready);
	queue->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	queue->stop_fd = eventfd(0, EFD_CLOEXEC);
	queue->backlog_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	queue->ring = ring_buffer__new(ring_fd, take_record, queue, NULL);
	if (!queue->ring || queue->backlog_fd < 0 || watch(queue, ring_fd) ||
	    watch(queue, queue->stop_fd))
		err = log_errno(errno, "cannot open the ring buffer");
	else
		err = thread_start(&queue->thread, keep_ring_empty, queue);
	if (err) {
		exit_queue_close(queue);
		return err;
	}
	queue->thread_started = true;
	*result = queue;
	return 0;
}

static void free_entries(struct entry *entry)
{
	for (struct entry *next; entry; entry = next) {
		next = entry->next;
		free(entry);
	}
}

void exit_queue_close(struct exit_queue *queue)
{
	if (!queue)
		return;
	if (queue->thread_started) {
		eventfd_write(queue->stop_fd, 1);
		pthread_join(queue->thread, NULL);
	}
	HASH_CLEAR(hh, queue->pending);
	free_entries(queue->waiting.first);
	free_entries(queue->ready.first);
	ring_buffer__free(queue->ring);
	close(queue->epoll_fd);
	close(queue->stop_fd);
	close(queue->backlog_fd);
	free(queue);
}

int exit_queue_backlog_fd(const struct exit_queue *queue)
{
	return queue->backlog_fd;
}

int64_t exit_queue_lost(const struct exit_queue *queue)
{
	return queue->lost;
}

int64_t exit_queue_partial(const struct exit_queue *queue)
{
	return queue->partial;
}
