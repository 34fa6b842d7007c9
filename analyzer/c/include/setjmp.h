#pragma once
typedef long long jmp_buf[64];

int setjmp(jmp_buf);
_Noreturn void longjmp(jmp_buf, int);
