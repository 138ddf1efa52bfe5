/* SPDX-License-Identifier: MIT */
/*
 * Detaching from a kernel function waits for every CPU's workqueue. After an oops in one of those
 * it never returns, and not even SIGKILL helps. It happens in whichever process closes the link
 * last, so that is made to be a child, which the caller need not wait for.
 */
#pragma once

#include <bpf/libbpf.h>

/* Destroys the link. Takes NULL too. */
void bpf_detach_from_function(struct bpf_link *link);
