/* SPDX-License-Identifier: MIT */
/* The part of netlink that taskstats needs. Debian has no static libmnl. */
#pragma once

#include <linux/netlink.h>

#include "base/base.h"

/* A non-blocking socket with a large receive buffer; or a negative errno. */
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

/* Returns the error in an NLMSG_ERROR message, and -EAGAIN if no message waits. */
int netlink_receive(int fd, int flags, struct netlink_message *message,
		    struct netlink_span *payload);

/* The value of the attribute of that type among `attributes`; no bytes if there is none. */
struct netlink_span netlink_attribute(struct netlink_span attributes, uint16_t type);

/* Copies as much as both have room for. */
void netlink_copy(void *to, size_t bytes, struct netlink_span from);
