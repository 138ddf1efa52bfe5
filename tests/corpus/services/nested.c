// SPDX-License-Identifier: MIT
/* An endless recursion through three functions. */
// NOLINTBEGIN(misc-no-recursion)
int walk_list(int depth);

__attribute__((noinline)) static int walk_item(int depth)
{
	volatile int room[10] = { depth };

	return depth < 0 ? 0 : walk_list(depth + 1) + room[0];
}

__attribute__((noinline)) static int walk_value(int depth)
{
	volatile int room[18] = { depth };

	return walk_item(depth + 1) + room[0];
}

__attribute__((noinline)) int walk_list(int depth)
{
	volatile int room[14] = { depth };

	return walk_value(depth + 1) + room[0];
}

// NOLINTEND(misc-no-recursion)

int main(void)
{
	return walk_list(0) + 1;
}
