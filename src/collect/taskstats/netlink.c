// SPDX-License-Identifier: MIT
#include "collect/taskstats/netlink.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define BUFFER_BYTES (16 << 20) /* the kernel doubles it */

int netlink_open(int bus, uint32_t groups)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = groups };
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, bus), err;
	const int bytes = BUFFER_BYTES;

	if (fd < 0)
		return -errno;
	if (!bind(fd, (const struct sockaddr *)&address, sizeof(address)) &&
	    !setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

int netlink_send(int fd, uint16_t type, const void *payload, size_t bytes)
{
	struct nlmsghdr header = { .nlmsg_len = (uint32_t)(sizeof(header) + bytes),
				   .nlmsg_type = type,
				   .nlmsg_flags = NLM_F_REQUEST };
	const struct iovec parts[] = { { &header, sizeof(header) }, { (void *)payload, bytes } };

	return writev(fd, parts, ARRAY_SIZE(parts)) < 0 ? -errno : 0;
}

int netlink_receive(int fd, int flags, struct netlink_message *message,
		    struct netlink_span *payload)
{
	struct sockaddr_nl sender = { 0 };
	ssize_t got = recvfrom(fd, message, sizeof(*message), flags, (struct sockaddr *)&sender,
			       &(socklen_t){ sizeof(sender) });
	int err = 0;

	if (got < 0)
		return -errno;
	if (sender.nl_pid || (size_t)got < sizeof(message->header))
		return -EBADMSG;
	*payload = (struct netlink_span){ message->payload, (size_t)got - sizeof(message->header) };
	if (message->header.nlmsg_type == NLMSG_ERROR)
		netlink_copy(&err, sizeof(err), *payload);
	return err;
}

struct netlink_span netlink_attribute(struct netlink_span attributes, uint16_t type)
{
	struct nlattr header;

	for (size_t at = 0; at + sizeof(header) <= attributes.bytes;
	     at += roundup(header.nla_len, (size_t)NLA_ALIGNTO)) {
		memcpy(&header, attributes.at + at, sizeof(header));
		if (header.nla_len < sizeof(header) || header.nla_len > attributes.bytes - at)
			break;
		if ((header.nla_type & NLA_TYPE_MASK) == type)
			return (struct netlink_span){ attributes.at + at + sizeof(header),
						      header.nla_len - sizeof(header) };
	}
	return (struct netlink_span){ attributes.at, 0 };
}

void netlink_copy(void *to, size_t bytes, struct netlink_span from)
{
	memcpy(to, from.at, MIN(bytes, from.bytes));
}
