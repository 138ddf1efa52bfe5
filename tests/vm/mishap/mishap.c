// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Kernel errors on demand, for guests only. Write an action's name to /proc/mishap. With "kthread-"
 * before it, a kernel thread does it. With "close-", it is done when the file is closed.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

static DECLARE_WAIT_QUEUE_HEAD(sleepers);
static int wakings;
static int *nowhere;

static noinline int mishap_warn(void *unused)
{
	return WARN_ON(!READ_ONCE(nowhere));
}

static noinline int mishap_oops(void *unused)
{
	return READ_ONCE(*READ_ONCE(nowhere));
}

static noinline int mishap_bug(void *unused)
{
	BUG_ON(!READ_ONCE(nowhere));
	return 0;
}

/* These four last until "wake". Only the first is a hang. */
static noinline int mishap_hang(void *unused)
{
	int before = READ_ONCE(wakings);

	wait_event(sleepers, READ_ONCE(wakings) != before);
	return 0;
}

static noinline int mishap_killable(void *unused)
{
	int before = READ_ONCE(wakings);

	return wait_event_killable(sleepers, READ_ONCE(wakings) != before);
}

static noinline int mishap_idle(void *unused)
{
	int before = READ_ONCE(wakings);

	wait_event_idle(sleepers, READ_ONCE(wakings) != before);
	return 0;
}

static noinline int mishap_naps(void *unused)
{
	int before = READ_ONCE(wakings);

	while (READ_ONCE(wakings) == before)
		msleep(50);
	return 0;
}

static noinline int mishap_wake(void *unused)
{
	WRITE_ONCE(wakings, wakings + 1);
	wake_up_all(&sleepers);
	return 0;
}

static const struct action {
	const char *name;
	int (*run)(void *unused);
} actions[] = {
	{ "warn", mishap_warn },	 { "oops", mishap_oops }, { "bug", mishap_bug },
	{ "hang", mishap_hang },	 { "idle", mishap_idle }, { "naps", mishap_naps },
	{ "killable", mishap_killable }, { "wake", mishap_wake },
};

static ssize_t mishap_write(struct file *file, const char __user *from, size_t bytes, loff_t *at)
{
	char word[32] = "";
	size_t in_kthread, at_close, i;

	if (bytes >= sizeof(word) || copy_from_user(word, from, bytes))
		return -EINVAL;
	in_kthread = str_has_prefix(word, "kthread-");
	at_close = str_has_prefix(word, "close-");
	for (i = 0; i < ARRAY_SIZE(actions); i++) {
		if (!sysfs_streq(word + in_kthread + at_close, actions[i].name))
			continue;
		if (in_kthread)
			kthread_run(actions[i].run, NULL, "k%s", actions[i].name);
		else if (at_close)
			file->private_data = (void *)&actions[i];
		else
			actions[i].run(NULL);
		return bytes;
	}
	return -EINVAL;
}

static int mishap_release(struct inode *inode, struct file *file)
{
	const struct action *action = file->private_data;

	return action ? action->run(NULL) : 0;
}

static const struct proc_ops mishap_ops = { .proc_write = mishap_write,
					    .proc_release = mishap_release };

static int __init mishap_init(void)
{
	return proc_create("mishap", 0200, NULL, &mishap_ops) ? 0 : -ENOMEM;
}
module_init(mishap_init);

MODULE_DESCRIPTION("Kernel errors on demand");
MODULE_LICENSE("Dual MIT/GPL");
