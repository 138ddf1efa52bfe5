/* SPDX-License-Identifier: MIT */
/* The back end that polls /proc: it needs no privilege, and sees nothing between samples. */
#pragma once

#include "collect/proc/poll.h"

/* `backend` must come from backend_open_proc(). */
const struct poller *proc_backend_poller(const struct backend *backend);
