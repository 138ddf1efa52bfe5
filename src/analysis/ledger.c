// SPDX-License-Identifier: MIT
#include "analysis/ledger.h"

#include "base/hash.h"

/* A process with no live row may still be giving back its memory, with its exit row to come. */
#define PATIENCE_SAMPLES 16
#define PATIENCE_US (30 * US_PER_S)

struct account {
	struct process_key key;
	UT_hash_handle hh;
	struct cpu_use total;
	int64_t earlier_ns; /* the total before the latest row */
	int64_t peak_rss_kb;
	int64_t sample;
	int64_t round;
	int64_t time_us;
	void *data;
};

struct ledger {
	release_fn *release;
	void *context;
	struct account *accounts;
	struct account *expected; /* rows mostly come in the same order as in the sample before */
	struct account ended;	  /* that of the latest exit row, until the next row */
	int64_t began_us;
	int64_t first_sample;
	int64_t sample;
	int64_t round; /* counts samples, even those taken within one tick in the default format */
	int64_t swept_in;
};

void cpu_use_add(struct cpu_use *sum, struct cpu_use more)
{
	sum->total_ns = add_known(sum->total_ns, more.total_ns);
	sum->user_ns = add_known(sum->user_ns, more.user_ns);
	sum->system_ns = add_known(sum->system_ns, more.system_ns);
}

struct ledger *ledger_new(release_fn *release, void *context)
{
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	ledger->release = release;
	ledger->context = context;
	ledger->began_us = UNKNOWN;
	return ledger;
}

static void release_data(const struct ledger *ledger, struct account *account)
{
	if (account->data && ledger->release)
		ledger->release(ledger->context, account->data);
	account->data = NULL;
}

static void close_account(struct ledger *ledger, struct account *account)
{
	if (ledger->expected == account)
		ledger->expected = account->hh.next;
	release_data(ledger, account);
	HASH_REMOVE(ledger->accounts, account);
	free(account);
}

static void close_idle_accounts(struct ledger *ledger, int64_t sample, int64_t time_us)
{
	struct account *account, *next;

	HASH_ITER (hh, ledger->accounts, account, next) {
		if (account->sample < sample && account->time_us < time_us)
			close_account(ledger, account);
	}
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	release_data(ledger, &ledger->ended);
	close_idle_accounts(ledger, INT64_MAX, INT64_MAX);
	free(ledger);
}

void ledger_pass(struct ledger *ledger, const struct row *row)
{
	release_data(ledger, &ledger->ended);
	if (row->event == EVENT_START) {
		close_idle_accounts(ledger, INT64_MAX, INT64_MAX);
		ledger->began_us = row->time_us;
		ledger->first_sample = ledger->sample = ledger->swept_in = 0;
	}
	if (row->event >= EVENT_START || row->sample == ledger->sample)
		return;
	if (!known(ledger->began_us)) {
		ledger->began_us = row->time_us;
		ledger->first_sample = row->sample;
	}
	ledger->sample = row->sample;
	ledger->round++;
	if (row->sample >= ledger->swept_in + PATIENCE_SAMPLES) {
		ledger->swept_in = row->sample;
		close_idle_accounts(ledger, row->sample - PATIENCE_SAMPLES,
				    row->time_us - PATIENCE_US);
	}
	ledger->expected = ledger->accounts;
}

/* Without Start_Time, whatever is not in the first sample must have come later. */
static struct account opening_account(const struct ledger *ledger, const struct row *row)
{
	bool born = known(row->start_us) ? row->start_us >= ledger->began_us
					 : row->sample != ledger->first_sample;
	struct account account = {
		.key = row_key(row),
		.time_us = born && known(row->start_us) ? row->start_us : row->time_us,
	};

	if (!born) {
		account.total = (struct cpu_use){ row->runtime_ns, row->user_ns, row->system_ns };
		account.peak_rss_kb = row->peak_rss_kb;
	}
	return account;
}

static struct account *find_account(struct ledger *ledger, const struct row *row)
{
	const struct process_key key = row_key(row);
	struct account *account = ledger->expected;

	if (!account || account->key.pid != key.pid || account->key.start_us != key.start_us)
		HASH_FIND(hh, ledger->accounts, &key, sizeof(key), account);
	if (account)
		ledger->expected = account->hh.next;
	return account;
}

static struct account *account_for_live(struct ledger *ledger, const struct row *row,
					struct charge *charge)
{
	struct account *account = find_account(ledger, row);
	int64_t earlier_ns = account ? account->total.total_ns : 0;

	/* Without Start_Time, time that runs backwards is the sign of a reused PID. */
	if (account && !known(row->start_us) && row->runtime_ns + NS_PER_TICK < earlier_ns) {
		close_account(ledger, account);
		account = NULL;
	}
	charge->first = !account;
	charge->repeated = account && account->round == ledger->round;
	ledger->round += charge->repeated;
	if (!account) {
		account = xcalloc(1, sizeof(*account));
		*account = opening_account(ledger, row);
		HASH_ADD(hh, ledger->accounts, key, sizeof(account->key), account);
	}
	account->earlier_ns = charge->first ? earlier_ns : 0;
	return account;
}

/* Most exits are of processes that never had a live row, and never get an account of their own. */
static struct account *account_for_exit(struct ledger *ledger, const struct row *row,
					struct charge *charge)
{
	struct account *account = find_account(ledger, row), *ended = &ledger->ended;

	if (!account) {
		charge->first = true;
		*ended = opening_account(ledger, row);
	} else if (account->round == ledger->round && !known(row->start_us)) {
		/* The live row just now was of a new owner of this PID. */
		charge->first = !account->earlier_ns;
		*ended = opening_account(ledger, row);
		ended->total.total_ns += account->earlier_ns;
		account->earlier_ns = 0;
	} else {
		*ended = *account;
		account->data = NULL;
		close_account(ledger, account);
	}
	return ended;
}

static int64_t growth(int64_t now, int64_t before)
{
	return known(now) && known(before) ? MAX(now - before, 0) : UNKNOWN;
}

bool ledger_add(struct ledger *ledger, const struct row *row, struct charge *charge)
{
	struct account *account;

	ledger_pass(ledger, row);
	if (row->event >= EVENT_START)
		return false;
	*charge = (struct charge){ .cpu = NO_CPU_USE, .peak_rss_kb = row->memory.rss };
	account = row->event == EVENT_LIVE ? account_for_live(ledger, row, charge)
					   : account_for_exit(ledger, row, charge);

	charge->cpu.total_ns = growth(row->runtime_ns, account->total.total_ns);
	if (known(row->system_ns) && known(account->total.system_ns)) {
		charge->cpu.system_ns =
			MIN(growth(row->system_ns, account->total.system_ns), charge->cpu.total_ns);
		charge->cpu.user_ns = charge->cpu.total_ns - charge->cpu.system_ns;
	}
	if (row->peak_rss_kb != account->peak_rss_kb)
		charge->peak_rss_kb = MAX(charge->peak_rss_kb, row->peak_rss_kb);
	charge->since_us = MIN(account->time_us, row->time_us);
	charge->data = &account->data;

	cpu_use_add(&account->total, charge->cpu);
	account->peak_rss_kb = row->peak_rss_kb;
	account->sample = row->sample;
	account->round = ledger->round;
	account->time_us = row->time_us;
	return true;
}
