// SPDX-License-Identifier: MIT
#include "stacks/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

struct file_message {
	struct msghdr header;
	struct iovec part;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void file_message_init(struct file_message *message)
{
	*message = (struct file_message){
		.header = { .msg_iov = &message->part,
			    .msg_iovlen = 1,
			    .msg_control = message->control,
			    .msg_controllen = sizeof(message->control) },
		.part = { &message->byte, 1 },
	};
}

int protocol_send_file(int socket, int fd)
{
	struct file_message message;
	struct cmsghdr *control = (struct cmsghdr *)message.control;

	file_message_init(&message);
	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
				     .cmsg_level = SOL_SOCKET,
				     .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(control), &fd, sizeof(fd));
	if (fd < 0)
		message.header.msg_controllen = 0;
	return sendmsg(socket, &message.header, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int protocol_receive_file(int socket)
{
	struct file_message message;
	int fd = -1;

	file_message_init(&message);
	if (recvmsg(socket, &message.header, 0) > 0 && CMSG_FIRSTHDR(&message.header))
		memcpy(&fd, CMSG_DATA((struct cmsghdr *)message.control), sizeof(fd));
	return fd;
}
