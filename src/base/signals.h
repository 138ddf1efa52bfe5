/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * Returns a signalfd for SIGINT, SIGTERM, SIGHUP and `others`, a list that ends in 0. SIGHUP is
 * left alone if it is ignored, as under nohup. A broken pipe becomes EPIPE.
 */
int signals_catch(const int *others);
