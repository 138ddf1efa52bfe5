// SPDX-License-Identifier: MIT
#include "collect/bpf/exit_queue.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/thread.h"
#include "collect/bpf/last_words.h"
#include "collect/bpf/listener.h"

#define BACKLOG_BYTES (8 << 20)
#define MAX_WAITING_BYTES (128 << 20) /* beyond this the ring fills, and exits are lost */
#define TRIM_BYTES (256 << 10)
#define RING_RECORDS (RING_BYTES / sizeof(struct exec_record))
#define TEARDOWN_WAIT_NS NS_PER_S /* then a process's figures are taken as they stand */
#define RING_WAIT_NS (10 * NS_PER_S)
#define TEARDOWN_POLL_US 1000
#define MANY_PARTIAL 20 /* so many exits, and one in so many */
#define MAX_HELD_PARENTS 64

enum exit_state {
	EXIT_PENDING, /* has its exit event, and waits for the final stats */
	EXIT_ASKED,   /* the final stats were requested, and are in the ring */
	EXIT_COMPLETE,
	EXIT_REPLACED, /* by a second exit event, from a thread that still had the memory */
};

/* One exit, with all the records that have come for it so far. */
struct queued_exit {
	struct queued_exit *next;
	UT_hash_handle hh;
	enum exit_state state;
	uint32_t bytes;
	struct final_stats stats; /* RECORD_NO_FINAL_STATS if they never came */
	struct threads stacks;
	bool keeps_words;
	char *last_words;
	struct process_record record[]; /* the exit event, followed by its texts */
};

struct exit_list {
	struct queued_exit *first;
	struct queued_exit **end;
};

/* The parents of the exits that wait for a stack. */
struct held_parents {
	__u32 pids[MAX_HELD_PARENTS];
	size_t count;
};

struct exit_queue {
	struct bpf_hooks *hooks;
	struct images *images;
	struct stack_queue *stacks;
	struct kept_files *kept;
	struct ring_buffer *ring;
	int epoll_fd;
	int stop_fd;
	int backlog_fd;
	pthread_t thread;
	bool thread_started;
	struct exit_list ready; /* only the main thread uses this list */
	size_t ready_bytes;
	bool was_burst; /* the sample before had more than TRIM_BYTES */
	int64_t lost;
	int64_t exits;
	int64_t partial;

	pthread_mutex_t lock;	   /* guards the ring, and all members below */
	struct listener *listener; /* only with WORDS_OF_LOOPS */
	struct exit_list waiting;
	struct queued_exit *pending; /* a hash table of the exits that lack their final stats */
	size_t waiting_bytes;
	size_t records_left;
	bool caught_up;
};

static void exit_list_init(struct exit_list *list)
{
	list->first = NULL;
	list->end = &list->first;
}

static void exit_list_append(struct exit_list *list, struct queued_exit *queued)
{
	queued->next = NULL;
	*list->end = queued;
	list->end = &queued->next;
}

static struct queued_exit *exit_list_take_all(struct exit_list *list)
{
	struct queued_exit *first = list->first;

	exit_list_init(list);
	return first;
}

static void queued_exit_free(struct queued_exit *queued)
{
	threads_free(&queued->stacks);
	free(queued->last_words);
	free(queued);
}

static void queued_exits_free(struct queued_exit *queued)
{
	for (struct queued_exit *next; queued; queued = next) {
		next = queued->next;
		queued_exit_free(queued);
	}
}

/*
 * Crash loops are found from the order of exits, so when one exit waits for its stack, the later
 * exits of its parent and siblings wait too.
 */
static bool waits_for_stack(struct stack_queue *stacks, struct held_parents *held,
			    const struct process_record *exit)
{
	bool waits = held->count == MAX_HELD_PARENTS || stack_queue_is_pending(stacks, exit->id);

	for (size_t i = 0; i < held->count; i++) {
		if (held->pids[i] == exit->ppid)
			return true;
		waits |= held->pids[i] == exit->pid;
	}
	if (waits && held->count < MAX_HELD_PARENTS)
		held->pids[held->count++] = exit->ppid;
	return waits;
}

static void end_pending(struct exit_queue *queue, struct queued_exit *queued, enum exit_state state)
{
	HASH_DEL(queue->pending, queued);
	queued->state = state;
}

static struct queued_exit *find_pending(const struct exit_queue *queue, const struct process_id *id)
{
	struct queued_exit *queued;

	HASH_FIND(hh, queue->pending, id, sizeof(*id), queued);
	return queued;
}

/* With --stderr there is no listener, and every Stderr that the kernel sends is kept. */
static bool keeps_words(const struct exit_queue *queue, const struct process_record *record)
{
	struct image_cells image;
	char comm[COMM_BYTES] = "";

	if (!queue->listener || !record->exit_event.exit_status.wait_status)
		return !queue->listener;
	image = images_use(queue->images, record->image);
	memcpy(comm, record->comm, COMM_BYTES - 1);
	return listener_add_exit(queue->listener,
				 &(struct death){
					 .program = image.program ?: comm,
					 .folder = image.folder,
					 .wait_status = record->exit_event.exit_status.wait_status,
					 .start_ns = (int64_t)record->id.start_ns,
					 .time_ns = (int64_t)record->exit_event.time_ns,
					 .forked = record->flags & RECORD_FORKED_ONLY,
					 .serving = record->exit_event.socket_use == SOCKET_SERVING,
				 });
}

static void release_files(const struct exit_queue *queue, const struct process_record *exit)
{
	if (queue->kept && (exit->flags & RECORD_EXE_DELETED))
		kept_files_release(queue->kept, exit->pid);
}

static bool may_have_stack(struct exit_status status)
{
	return status.handler_exited || signal_has_stack(WTERMSIG(status.wait_status));
}

static void take_exit_event(struct exit_queue *queue, const struct process_record *record,
			    size_t bytes)
{
	struct queued_exit *queued, *earlier = find_pending(queue, &record->id);

	if (earlier && (earlier->record->flags & RECORD_HAS_MM))
		return;
	queued = xreallocarray(NULL, 1, sizeof(*queued) + bytes);
	*queued = (struct queued_exit){ .state = EXIT_PENDING,
					.bytes = (uint32_t)(sizeof(*queued) + bytes),
					.keeps_words = earlier ? earlier->keeps_words
							       : keeps_words(queue, record) };
	if (earlier) {
		end_pending(queue, earlier, EXIT_REPLACED);
		queued->last_words = earlier->last_words;
		earlier->last_words = NULL;
	}
	if (!may_have_stack(record->exit_event.exit_status))
		release_files(queue, record);
	memcpy(queued->record, record, bytes);
	HASH_ADD_KEYPTR(hh, queue->pending, &queued->record->id, sizeof(record->id), queued);
	exit_list_append(&queue->waiting, queued);
	queue->waiting_bytes += queued->bytes;
}

static void take_final_stats(struct exit_queue *queue, const struct final_stats *stats)
{
	struct queued_exit *queued = find_pending(queue, &stats->id);

	queue->caught_up |= !stats->id.tgid;
	if (!queued)
		return;
	queued->stats = *stats;
	end_pending(queue, queued, EXIT_COMPLETE);
}

static void take_stderr(struct exit_queue *queue, const struct stderr_record *record, size_t bytes)
{
	struct queued_exit *queued = find_pending(queue, &record->id);
	struct words_cell words;

	if (!queued || !queued->keeps_words)
		return;
	words = (struct words_cell){ .text = queued->last_words, .whole = !queue->listener };
	decode_last_moment(queued->record, &words);
	last_words_add(&words, record, bytes);
	queued->last_words = words.text;
	bytes = words.text ? strlen(words.text) : 0;
	queued->bytes += (uint32_t)bytes;
	queue->waiting_bytes += bytes;
}

/* Limits a drain: an error from the callback stops ring_buffer__consume(). */
static int count_record(struct exit_queue *queue)
{
	return --queue->records_left > 0 ? 0 : -EAGAIN;
}

static int take_stack(void *context, void *record, size_t bytes)
{
	struct exit_queue *queue = context;

	stack_queue_add(queue->stacks, record);
	return count_record(queue);
}

static int take_record(void *context, void *record, size_t bytes)
{
	struct exit_queue *queue = context;
	__u32 kind = *(const __u32 *)record;

	if (kind == RECORD_EXIT_EVENT)
		take_exit_event(queue, record, bytes);
	else if (kind == RECORD_EXEC)
		decode_exec(record, bytes, queue->images);
	else if (kind == RECORD_STDERR)
		take_stderr(queue, record, bytes);
	else
		take_final_stats(queue, record);
	return count_record(queue);
}

/*
 * Takes at least what is in the ring now, and stops even if many CPUs keep filling it. The stacks'
 * ring comes second, so once an exit's final stats have been taken, its stack has been too.
 */
static void drain(struct exit_queue *queue)
{
	queue->records_left = RING_RECORDS;
	ring_buffer__consume(queue->ring);
	if (queue->listener)
		listener_update(queue->listener);
}

void exit_queue_drain(struct exit_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	drain(queue);
	pthread_mutex_unlock(&queue->lock);
}

static size_t backlog_bytes(const struct exit_queue *queue)
{
	return queue->waiting_bytes + images_new_bytes(queue->images) +
	       (queue->stacks ? stack_queue_counts(queue->stacks).named_bytes : 0);
}

static bool request_final_stats(const struct exit_queue *queue, struct process_id id, bool force)
{
	const __u64 args[] = { id.start_ns, id.tgid, force };

	return bpf_call(queue->hooks->fetch_final_stats, args, ARRAY_SIZE(args)) > 0;
}

/* Asks for all missing final stats. Returns how many exits up to `until_ns` still lack them. */
static size_t fetch_final_stats(struct exit_queue *queue, int64_t until_ns, bool force)
{
	struct queued_exit *queued;
	size_t missing = 0;

	for (queued = queue->pending; queued; queued = queued->hh.next)
		if (queued->state == EXIT_PENDING &&
		    request_final_stats(queue, queued->record->id, force))
			queued->state = EXIT_ASKED;
	drain(queue);
	for (queued = queue->pending; queued; queued = queued->hh.next)
		missing += (int64_t)queued->record->exit_event.time_ns <= until_ns;
	return missing;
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
			/* Each pending exit holds an entry in the BPF table of processes. */
			if (HASH_COUNT(queue->pending) > queue->hooks->settings.spare_procs / 4)
				fetch_final_stats(queue, INT64_MAX, false);
			queue->hooks->globals->reader_woken = false;
		} else if (queue->listener) {
			listener_update(queue->listener);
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
	int64_t began_ns = boot_ns(), waited_ns = 0;
	bool asked = false;
	size_t missing;

	queue->caught_up = false;
	for (;; waited_ns = boot_ns() - began_ns) {
		asked = asked || request_final_stats(queue, (struct process_id){ 0 }, false);
		missing = fetch_final_stats(queue, end_ns, waited_ns > TEARDOWN_WAIT_NS);
		if ((!missing && queue->caught_up) || waited_ns > RING_WAIT_NS)
			break;
		usleep(TEARDOWN_POLL_US);
	}
	queue->lost += (int64_t)missing;
}

/*
 * An exit that every program missed is counted when its task is freed, which waits for RCU. That
 * takes both exit programs to have been skipped, so this is seldom waited for.
 */
static void wait_for_freed_tasks(const struct exit_queue *queue)
{
	if (!bpf_skipped_runs(queue->hooks->on_task_exit))
		return;
	/* Each call waits for an RCU grace period; tasks are freed just after one ends. */
	for (int i = 0; i < 2; i++)
		syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}

static void make_ready(struct exit_queue *queue, struct queued_exit *queued)
{
	if (queue->stacks && queued->state == EXIT_COMPLETE)
		queued->stacks = stack_queue_take(queue->stacks, queued->record->id);
	release_files(queue, queued->record);
	queue->waiting_bytes -= queued->bytes;
	queue->ready_bytes += queued->bytes;
	queue->exits += queued->state == EXIT_COMPLETE;
	queue->partial +=
		queued->state == EXIT_COMPLETE && queued->stats.kind == RECORD_NO_FINAL_STATS;
	exit_list_append(&queue->ready, queued);
}

static void move_final_exits_to_ready(struct exit_queue *queue, int64_t until_ns, bool may_wait)
{
	struct held_parents held = { .count = 0 };

	for (struct queued_exit *queued = exit_list_take_all(&queue->waiting), *next; queued;
	     queued = next) {
		const struct process_record *exit = queued->record;
		bool final = queued->state >= EXIT_COMPLETE &&
			     (int64_t)exit->exit_event.time_ns <= until_ns;

		next = queued->next;
		if (final && !(may_wait && waits_for_stack(queue->stacks, &held, exit))) {
			make_ready(queue, queued);
			continue;
		}
		images_use(queue->images, exit->image);
		images_use(queue->images, exit->earlier_image);
		images_use(queue->images, exit->birth_image);
		images_use(queue->images, exit->exit_event.parent_image);
		images_use(queue->images, exit->exit_event.fatal_signal.sender_image);
		exit_list_append(&queue->waiting, queued);
	}
}

void exit_queue_gather(struct exit_queue *queue, int64_t end_ns)
{
	bool last = known(end_ns);
	eventfd_t ignored;

	if (last)
		wait_for_freed_tasks(queue);
	pthread_mutex_lock(&queue->lock);
	drain(queue);
	if (last)
		wait_for_final_stats(queue, end_ns);
	else
		fetch_final_stats(queue, INT64_MAX, false);
	if (last && queue->stacks) {
		pthread_mutex_unlock(&queue->lock);
		stack_queue_finish(queue->stacks);
		pthread_mutex_lock(&queue->lock);
	}
	move_final_exits_to_ready(queue, last ? end_ns : INT64_MAX,
				  !last && queue->stacks && queue->waiting_bytes < BACKLOG_BYTES);
	if (queue->stacks)
		stack_queue_sweep(queue->stacks);
	queue->hooks->globals->reader_woken = false;
	eventfd_read(queue->backlog_fd, &ignored);
	pthread_mutex_unlock(&queue->lock);
}

static int visit_exit(const struct queued_exit *queued, struct decoder *decoder, visit_fn *visit,
		      void *context)
{
	struct process process;

	decode_exit(decoder, queued->record, (const char *)(queued->record + 1), &queued->stats,
		    &process);
	process.last_stacks = &queued->stacks;
	process.row.stack = queued->stacks.count ? queued->stacks.at->stack : NULL;
	process.row.build_ids = queued->stacks.count ? queued->stacks.at->build_ids : NULL;
	process.row.last_words = queued->last_words;
	return visit(context, &process);
}

/* Gives back the memory that a burst of exits took, and in the next sample that of its tail. */
static void trim_heap(struct exit_queue *queue)
{
	bool is_burst = queue->ready_bytes > TRIM_BYTES;

	if (is_burst || queue->was_burst)
		malloc_trim(0);
	queue->was_burst = is_burst;
	queue->ready_bytes = 0;
}

int exit_queue_visit(struct exit_queue *queue, struct decoder *decoder, visit_fn *visit,
		     void *context)
{
	int err = 0;

	for (struct queued_exit *queued = exit_list_take_all(&queue->ready), *next; queued;
	     queued = next) {
		int result = 0;

		next = queued->next;
		if (!err && queued->state == EXIT_COMPLETE)
			result = visit_exit(queued, decoder, visit, context);
		if (result == VISIT_LATER)
			exit_list_append(&queue->ready, queued);
		else
			queued_exit_free(queued);
		err = MIN(err, result);
	}
	trim_heap(queue);
	return err;
}

static int watch(const struct exit_queue *queue, int fd)
{
	/* Edge-triggered: one record makes the ring readable, but is not worth a wake-up. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	return epoll_ctl(queue->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static int watch_stacks(struct exit_queue *queue)
{
	int fd = queue->hooks->stack_ring;

	return queue->stacks &&
	       (ring_buffer__add(queue->ring, fd, take_stack, queue) || watch(queue, fd));
}

static int watch_listener(struct exit_queue *queue)
{
	if (queue->hooks->settings.last_words != WORDS_OF_LOOPS)
		return 0;
	queue->listener = listener_new(queue->hooks);
	return !queue->listener || watch(queue, listener_timer_fd(queue->listener));
}

int exit_queue_open(struct exit_queue **result, struct bpf_hooks *hooks,
		    const struct backend_config *config, struct stack_queue *stacks,
		    struct kept_files *kept)
{
	struct exit_queue *queue = xcalloc(1, sizeof(*queue));
	int ring_fd = hooks->ring, err;

	queue->hooks = hooks;
	queue->images = config->images;
	queue->stacks = stacks;
	queue->kept = kept;
	pthread_mutex_init(&queue->lock, NULL);
	exit_list_init(&queue->waiting);
	exit_list_init(&queue->ready);
	queue->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	queue->stop_fd = eventfd(0, EFD_CLOEXEC);
	queue->backlog_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	queue->ring = ring_buffer__new(ring_fd, take_record, queue, NULL);
	if (!queue->ring || queue->backlog_fd < 0 || watch(queue, ring_fd) ||
	    watch(queue, queue->stop_fd) || watch_stacks(queue) || watch_listener(queue))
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

void exit_queue_close(struct exit_queue *queue)
{
	if (!queue)
		return;
	if (queue->thread_started) {
		eventfd_write(queue->stop_fd, 1);
		pthread_join(queue->thread, NULL);
	}
	listener_free(queue->listener);
	HASH_CLEAR(hh, queue->pending);
	queued_exits_free(queue->waiting.first);
	queued_exits_free(queue->ready.first);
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
	return queue->partial >= MANY_PARTIAL && queue->partial * MANY_PARTIAL > queue->exits
		       ? queue->partial
		       : 0;
}
