/* SPDX-License-Identifier: MIT */
/* A 32-bit program that faults at 0x10, and whose handler aborts. It needs no 32-bit libc. */
#define SYS_GETPID 20
#define SYS_KILL 37
#define SYS_RT_SIGACTION 174
#define SIGABRT 6
#define SIGSEGV 11
#define SIGSET_BYTES 8

	.text
	.globl _start
#ifdef __i386__
_start:
	mov $SYS_RT_SIGACTION, %eax
	mov $SIGSEGV, %ebx
	mov $action, %ecx
	mov $0, %edx
	mov $SIGSET_BYTES, %esi
	int $0x80
	movl $1, 0x10
handler:
	mov $SYS_GETPID, %eax
	int $0x80
	mov %eax, %ebx
	mov $SIGABRT, %ecx
	mov $SYS_KILL, %eax
	int $0x80
#else
_start:
	mov r7, #SYS_RT_SIGACTION
	mov r0, #SIGSEGV
	ldr r1, =action
	mov r2, #0
	mov r3, #SIGSET_BYTES
	svc #0
	mov r0, #0x10
	str r0, [r0]
handler:
	mov r7, #SYS_GETPID
	svc #0
	mov r1, #SIGABRT
	mov r7, #SYS_KILL
	svc #0
#endif

	.data
action: /* handler, flags, restorer, mask */
	.long handler, 0, 0, 0, 0
