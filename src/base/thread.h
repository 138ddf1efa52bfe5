/* SPDX-License-Identifier: MIT */
#pragma once

#include <pthread.h>

/* Starts a helper thread that takes no signals: they belong to the main loop. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
