// SPDX-License-Identifier: MIT
#include "stacks/queue.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/thread.h"
#include "stacks/cache.h"
#include "stacks/client.h"
#include "stacks/python.h"
#include "stacks/splice.h"

#define MAX_RAW_BYTES (16 << 20)
#define MAX_WORKERS 8 /* in one run, those that hang included */
#define SLOW_FILE_SETS 16
#define HANGS_AFTER_NS (HELPER_PATIENCE_NS + 2 * NS_PER_S)
#define IDLE_HELPER_NS (30 * NS_PER_S)
#define UNCLAIMED_NS (60 * NS_PER_S)
#define WHOLE_ANSWER_LASTS_NS (600 * NS_PER_S) /* debug files may be installed meanwhile */
#define PARTIAL_ANSWER_LASTS_NS (2 * NS_PER_S) /* a file may be within reach next time */
#define SIGNALLED_WAIT_NS NS_PER_S
#define CLOSING_WAIT_NS (500 * NS_PER_MS)
#define FINISH_POLL_US 1000

struct job {
	struct stack_request request;
	UT_hash_handle hh;
	int64_t added_ns;
	struct stack_record *raw; /* until the worker takes it */
	struct thread_facts thread;
	char *python; /* its Python frames; or NULL */
	bool pending;
	struct stack_cells cells;
	size_t named_bytes;
};

struct worker {
	struct stack_queue *queue;
	pthread_t thread;
	struct helper helper;
	int64_t busy_since_ns; /* or 0 */
	struct answer answer;
};

struct stack_queue {
	struct file_access access;
	int cancel_fd;

	pthread_mutex_t lock; /* guards all members below */
	pthread_cond_t changed;
	struct job *jobs; /* the oldest first */
	struct job *next; /* the first job that the worker has not taken; or NULL */
	size_t raw_bytes;
	struct stack_cache cache;
	struct worker *worker; /* the current one; any other worker must end */
	int workers;
	uint64_t slow[SLOW_FILE_SETS]; /* stack_files_hash() of the latest timeouts */
	size_t timeouts;
	uint32_t living_stacks;
	struct stack_queue_counts counts;
};

struct stack_queue *stack_queue_new(struct file_access access)
{
	struct stack_queue *queue = xcalloc(1, sizeof(*queue));

	queue->access = access;
	queue->cancel_fd = eventfd(0, EFD_CLOEXEC);
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->changed, NULL);
	/* With SIGCHLD ignored, a dead helper's PID could be reused before it is killed. */
	signal(SIGCHLD, SIG_DFL);
	return queue;
}

static struct job *find_job(const struct stack_queue *queue, struct stack_request request)
{
	struct job *job;

	HASH_FIND(hh, queue->jobs, &request, sizeof(request), job);
	return job;
}

static struct stack_record *take_raw(struct stack_queue *queue, struct job *job)
{
	struct stack_record *raw = job->raw;

	if (queue->next == job)
		queue->next = job->hh.next;
	queue->raw_bytes -= raw ? raw_stack_bytes(raw) : 0;
	job->raw = NULL;
	return raw;
}

static struct stack_cells remove_job(struct stack_queue *queue, struct job *job)
{
	struct stack_cells cells = job->cells;

	free(take_raw(queue, job));
	queue->counts.named_bytes -= job->named_bytes;
	HASH_REMOVE(queue->jobs, job);
	free(job->python);
	free(job);
	return cells;
}

static void drop_jobs_before(struct stack_queue *queue, int64_t ns)
{
	while (queue->jobs && queue->jobs->added_ns < ns) {
		struct stack_cells cells = remove_job(queue, queue->jobs);

		free(cells.stack);
		free(cells.build_ids);
	}
}

/* `answer` is NULL if there will be none. */
static void finish_job(struct stack_queue *queue, struct job *job, const struct answer *answer)
{
	const char *native = answer ? answer->text : "";

	job->pending = false;
	pthread_cond_broadcast(&queue->changed);
	if (!*native && !job->python)
		return;
	job->cells.stack = job->python ? stack_splice(native, job->python) : xstrdup(native);
	job->cells.build_ids = answer && *answer->build_ids ? xstrdup(answer->build_ids) : NULL;
	job->named_bytes =
		sizeof(*job) + strlen(job->cells.stack) + strlen(job->cells.build_ids ?: "");
	queue->counts.named_bytes += job->named_bytes;
}

/* A crash loop in files that time out would leave the helper no time for other stacks. */
static bool has_timed_out_twice(const struct stack_queue *queue, uint64_t files)
{
	int times = 0;

	for (size_t i = 0; i < SLOW_FILE_SETS; i++)
		times += queue->slow[i] == files;
	return times >= 2;
}

/* Releases the lock while it waits for the helper. */
static const struct answer *ask_helper(struct worker *worker, const struct stack_record *raw)
{
	struct stack_queue *queue = worker->queue;
	int64_t cpu_before_ns = worker->helper.cpu_ns;
	int result;

	worker->busy_since_ns = boot_ns();
	pthread_mutex_unlock(&queue->lock);
	result = helper_ask(&worker->helper, raw, &worker->answer);
	pthread_mutex_lock(&queue->lock);
	worker->busy_since_ns = 0;
	queue->counts.helper_cpu_ns += worker->helper.cpu_ns - cpu_before_ns;
	queue->counts.helper_failures += result < 0;
	if (result == -ETIMEDOUT)
		queue->slow[queue->timeouts++ % SLOW_FILE_SETS] = stack_files_hash(raw);
	if (result < 0)
		return NULL;
	stack_cache_add(&queue->cache, raw, &worker->answer,
			result ? PARTIAL_ANSWER_LASTS_NS : WHOLE_ANSWER_LASTS_NS);
	return &worker->answer;
}

static void do_next_job(struct worker *worker)
{
	struct stack_queue *queue = worker->queue;
	struct stack_record *raw = take_raw(queue, queue->next);
	int64_t cpu_before_ns = worker->helper.cpu_ns + clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const struct answer *answer;
	struct job *job;

	if (!raw)
		return;
	answer = stack_cache_find(&queue->cache, raw);
	if (!answer && !has_timed_out_twice(queue, stack_files_hash(raw)))
		answer = ask_helper(worker, raw);
	job = find_job(queue, raw->request);
	if (job && job->pending) {
		job->cells.cpu_ns =
			worker->helper.cpu_ns + clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
		finish_job(queue, job, answer);
	}
	free(raw);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct stack_queue *queue = worker->queue;

	pthread_mutex_lock(&queue->lock);
	while (queue->worker == worker) {
		const struct timespec limit =
			to_timespec(clock_ns(CLOCK_MONOTONIC) + IDLE_HELPER_NS);

		if (queue->next) {
			do_next_job(worker);
		} else if (pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC,
						  &limit)) {
			pthread_mutex_unlock(&queue->lock);
			helper_stop(&worker->helper);
			pthread_mutex_lock(&queue->lock);
		}
	}
	pthread_mutex_unlock(&queue->lock);
	helper_stop(&worker->helper);
	return NULL;
}

static void wake_worker(struct stack_queue *queue)
{
	struct worker *worker;

	pthread_cond_broadcast(&queue->changed);
	if (queue->worker || queue->workers == MAX_WORKERS)
		return;
	queue->workers++;
	worker = xcalloc(1, sizeof(*worker));
	worker->queue = queue;
	worker->helper = (struct helper){ .access = queue->access, .cancel_fd = queue->cancel_fd };
	if (thread_start(&worker->thread, work, worker))
		free(worker);
	else
		queue->worker = worker;
}

static void add_job(struct stack_queue *queue, const struct stack_record *stack,
		    struct stack_request request)
{
	const struct answer *answer = stack_cache_find(&queue->cache, stack);
	size_t bytes = raw_stack_bytes(stack);
	struct job *job;

	if (!answer && queue->raw_bytes + bytes > MAX_RAW_BYTES)
		return;
	job = xcalloc(1, sizeof(*job));
	*job = (struct job){ .request = request,
			     .added_ns = boot_ns(),
			     .thread = stack->thread,
			     .python = python_frames(stack),
			     .pending = true };
	HASH_ADD(hh, queue->jobs, request, sizeof(job->request), job);
	if (answer) {
		finish_job(queue, job, answer);
		return;
	}
	job->raw = memcpy(xreallocarray(NULL, 1, bytes), stack, bytes);
	job->raw->request = request;
	queue->raw_bytes += bytes;
	queue->next = queue->next ? queue->next : job;
	wake_worker(queue);
}

/* The further threads of a dead process are numbered from 1, with none left out. */
void stack_queue_add(struct stack_queue *queue, const struct stack_record *stack)
{
	struct stack_request request = stack->request;

	pthread_mutex_lock(&queue->lock);
	while (request.number && find_job(queue, request))
		request.number++;
	if (!find_job(queue, request))
		add_job(queue, stack, request);
	pthread_mutex_unlock(&queue->lock);
}

/* The dead process's job with that number, or with the next; moves *number past it. */
static struct job *next_job_of(const struct stack_queue *queue, struct process_id process,
			       uint32_t *number)
{
	struct job *job = find_job(queue, stack_at_death(process, (*number)++));

	return job || *number > 1 ? job : find_job(queue, stack_at_death(process, (*number)++));
}

bool stack_queue_is_pending(struct stack_queue *queue, struct process_id process)
{
	const struct job *job;
	uint32_t number = 0;
	bool pending = false;

	pthread_mutex_lock(&queue->lock);
	while (!pending && (job = next_job_of(queue, process, &number)))
		pending = job->pending && boot_ns() - job->added_ns < STACK_WAIT_NS;
	pthread_mutex_unlock(&queue->lock);
	return pending;
}

static bool is_at_mutex(const struct thread *thread)
{
	return thread->stack && thread->facts.mutex.owner;
}

struct threads stack_queue_take(struct stack_queue *queue, struct process_id process)
{
	struct threads threads = { 0 };
	bool is_asked_to_stop = true;
	uint32_t number = 0;
	struct job *job;

	pthread_mutex_lock(&queue->lock);
	while ((job = next_job_of(queue, process, &number))) {
		struct thread *thread = threads_add(&threads, &job->thread);
		const struct stack_cells cells = remove_job(queue, job);

		thread->stack = cells.stack;
		thread->build_ids = cells.build_ids;
		is_asked_to_stop &= number > 1;
		thread->is_steady = true;
	}
	pthread_mutex_unlock(&queue->lock);
	if (!threads.count)
		return threads;
	threads_confirm_mutexes(&threads);
	/* With no first stack, these only seemed to be stuck unless their mutex is confirmed. */
	threads_filter(&threads, is_asked_to_stop ? is_at_mutex : thread_has_stack);
	threads_find_deadlocks(&threads);
	threads_sort(&threads);
	return threads;
}

struct stack_cells stack_queue_name(struct stack_queue *queue, const struct stack_record *stack)
{
	const struct timespec limit = to_timespec(clock_ns(CLOCK_MONOTONIC) + HANGS_AFTER_NS);
	struct stack_request request = stack->request;
	struct stack_cells cells = { 0 };
	struct job *job;

	pthread_mutex_lock(&queue->lock);
	request.number = queue->living_stacks++;
	add_job(queue, stack, request);
	while ((job = find_job(queue, request)) && job->pending &&
	       !pthread_cond_clockwait(&queue->changed, &queue->lock, CLOCK_MONOTONIC, &limit))
		;
	job = find_job(queue, request);
	if (job)
		cells = remove_job(queue, job);
	pthread_mutex_unlock(&queue->lock);
	return cells;
}

void stack_queue_sweep(struct stack_queue *queue)
{
	int64_t now_ns = boot_ns(), since_ns;

	pthread_mutex_lock(&queue->lock);
	drop_jobs_before(queue, now_ns - UNCLAIMED_NS);
	since_ns = queue->worker ? queue->worker->busy_since_ns : 0;
	if (since_ns && now_ns - since_ns > HANGS_AFTER_NS) {
		queue->worker = NULL;
		wake_worker(queue);
	}
	pthread_mutex_unlock(&queue->lock);
}

static bool has_work_from_before(struct stack_queue *queue, int64_t ns)
{
	const struct job *job;
	bool found;

	pthread_mutex_lock(&queue->lock);
	for (job = queue->jobs; job && !job->pending;)
		job = job->hh.next;
	found = job && job->added_ns <= ns;
	pthread_mutex_unlock(&queue->lock);
	return found;
}

void stack_queue_finish(struct stack_queue *queue)
{
	int64_t began_ns = boot_ns(), until_ns = began_ns + STACK_WAIT_NS;

	while (has_work_from_before(queue, began_ns) && boot_ns() < until_ns) {
		if (blocking_is_told_to_end())
			until_ns = MIN(until_ns, boot_ns() + SIGNALLED_WAIT_NS);
		usleep(FINISH_POLL_US);
	}
}

struct stack_queue_counts stack_queue_counts(struct stack_queue *queue)
{
	struct stack_queue_counts counts;

	pthread_mutex_lock(&queue->lock);
	counts = queue->counts;
	pthread_mutex_unlock(&queue->lock);
	return counts;
}

bool stack_queue_free(struct stack_queue *queue)
{
	const struct timespec limit = to_timespec(clock_ns(CLOCK_MONOTONIC) + CLOSING_WAIT_NS);
	struct worker *worker;

	if (!queue)
		return true;
	pthread_mutex_lock(&queue->lock);
	worker = queue->worker;
	queue->worker = NULL;
	drop_jobs_before(queue, INT64_MAX);
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	eventfd_write(queue->cancel_fd, 1);
	/* A thread that hangs on a file system may yet come back to the queue. */
	if ((worker && pthread_clockjoin_np(worker->thread, NULL, CLOCK_MONOTONIC, &limit)) ||
	    queue->workers > 1)
		return false;
	free(worker);
	stack_cache_clear(&queue->cache);
	close(queue->cancel_fd);
	free(queue);
	return true;
}
