/* SPDX-License-Identifier: MIT */
/* For FIXTURE_CASE(): each test gets a new fake source. */
#pragma once

#include "fake.h"

static struct fake *fake;

static inline int begin(void **state)
{
	fake = fake_new(FAKE_MEASURED);
	return 0;
}

static inline int finish(void **state)
{
	fake_free(fake);
	return 0;
}
