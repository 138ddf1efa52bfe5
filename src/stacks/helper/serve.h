/* SPDX-License-Identifier: MIT */
/* The helper process, which turns the recorder's stacks into names. See stacks/protocol.h. */
#pragma once

int serve_main(int argc, char **argv);
