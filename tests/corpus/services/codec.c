// SPDX-License-Identifier: MIT
/* A library that faults in a function of its own. Java calls it too, through JNI. */
int Java_Codec_decode(void);

static int *volatile table;

static __attribute__((noinline)) int look_up(int index)
{
	return table[index];
}

int Java_Codec_decode(void)
{
	return look_up(3) + 1;
}
