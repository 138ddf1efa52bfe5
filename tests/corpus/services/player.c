// SPDX-License-Identifier: MIT
/* A service that needs libcodec.so. */
int Java_Codec_decode(void);

int main(void)
{
	return Java_Codec_decode() + 1;
}
