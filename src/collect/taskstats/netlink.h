/* SPDX-License-Identifier: MIT */
/*
 * The little of netlink that taskstats needs. Debian has no libmnl that a static binary could
 * link.
 */
#pragma once

#include <linux/netlink.h>

#include "base/base.h"

/* A socket that never blocks, with room for a storm; or a negative errno. */
int netlink_open(int bus, uint32_t groups);

/* The kernel has sent its answer, or its error, by the time this returns. */
int netlink_send(int fd, uint16_t type, const void *payload, size_t bytes);

/* Bytes of a message that are still to be read. */
struct netlink_span {
	const char *at;
	size_t bytes;
};

struct netlink_message {
	struct nlmsghdr header;
	char payload[4096];
};

/* Returns the error that the kernel sent, if it is one; -EAGAIN if nothing waits. */
int netlink_receive(int fd, int flags, struct netlink_message *message,
		    struct netlink_span *payload);

/* The value of the attribute of that type among `attributes`; no bytes if there is none. */
struct netlink_span netlink_attribute(struct netlink_span attributes, uint16_t type);

/* Copies as much as both have room for. */
void netlink_copy(void *to, size_t bytes, struct netlink_span from);
