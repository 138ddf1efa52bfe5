/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * Returns a signalfd for those that ask a program to stop, and for `others`, which end in 0.
 * SIGHUP is left alone if it is ignored, as under nohup. A broken pipe becomes EPIPE.
 */
int signals_catch(const int *others);
