#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <time.h>

#define TYPE(...) SHOW(sizeof(__VA_ARGS__)); SHOW(_Alignof(__VA_ARGS__));
/* Shows where the member `m` lies, by setting all its bits. */
#define RECORD(...) { typedef __VA_ARGS__ T; static T one = {.m = -1}; TYPE(T) DUMP(one); }

#pragma pack(push, 2)
struct two { char c; long m; };
struct two_bits { char c; int a : 20; int m : 20; };
#pragma pack(pop)
struct later { char c; long m; };

#pragma pack(push, outer, 2)
#pragma pack(push, 1)
#pragma pack(pop, outer)
struct unwound { char c; long m; };
#pragma pack(2)
#pragma pack(pop)
struct unpopped { char c; long m; };
#pragma pack()
struct ring;
struct link { struct ring *ring; };
struct ring { struct link link; short m; };
typedef int aligned_int __attribute__((aligned(16)));

int main(void) {
    TYPE(FILE) TYPE(struct stat) TYPE(struct tm) TYPE(pthread_mutex_t) TYPE(jmp_buf) TYPE(siginfo_t) TYPE(va_list)
    TYPE(struct epoll_event) TYPE(max_align_t) TYPE(register_t) TYPE(long double) TYPE(_Complex float) TYPE(__int128)
    TYPE(int (*[3])(void)) TYPE(char[2][5]) TYPE(float __attribute__((vector_size(16)))) TYPE(_Float128) TYPE(_Atomic(short))

    RECORD(struct two) RECORD(struct two_bits) RECORD(struct later) RECORD(struct ring)
    RECORD(struct unwound) RECORD(struct unpopped)
    RECORD(struct { char c; short m; char d; })
    RECORD(struct __attribute__((packed)) { char c; int m; })
    RECORD(struct { char c; int m; } __attribute__((packed, aligned(4))))
    RECORD(struct { char c; int m __attribute__((packed)); short s; })
    RECORD(struct { char c; _Alignas(8) char m; })
    RECORD(struct { char c; _Alignas(long) char m; })
    RECORD(struct { char c; __attribute__((aligned(sizeof(int)))) char d, m; })
    RECORD(struct { char c; aligned_int m; })
    RECORD(struct { char c; int a : 20; int m : 20; })
    RECORD(struct { char c; int a : 20; int m : 20; } __attribute__((packed)))
    RECORD(struct { char a : 3; int : 0; char m : 2; })
    RECORD(struct { char a : 3; long : 9; char m : 7; })
    RECORD(struct { char c; long long m : 60; })
    RECORD(struct { char c; union { short s; struct { char d; long m; }; }; })
    RECORD(struct { char m; int rest[]; })
    RECORD(union { char c[5]; int m : 9; })
    TYPE(struct {})
    RECORD(struct { char c; enum __attribute__((mode(HI))) { HALF } m; })
    RECORD(struct { char c; enum { BYTE = -1 } __attribute__((mode(byte))) m; })

    int index = 2;
    struct nest { char c; struct { int a[4]; } in[3]; };
    SHOW(offsetof(struct nest, in[1].a[2])); SHOW(offsetof(struct nest, in[index])); SHOW((size_t)&((struct nest *)0)->in);

#define ALIGNED(n) __attribute__((aligned(n)))
#define VECTOR(n) __attribute__((vector_size(n)))
    RECORD(struct { char c; float v VECTOR(32); char m; }) RECORD(struct { char c; float v[2] VECTOR(64); char m; })
    TYPE(float VECTOR(32)) SHOW(__alignof__(float VECTOR(32))); SHOW(sizeof *(float VECTOR(16) *)0);
    TYPE(struct { char c; _Atomic struct { char a[4]; } m; }) TYPE(struct { char c; _Atomic struct { char a[3]; } m; })
    TYPE(_Atomic struct { char a[16]; }) TYPE(_Atomic struct { char a[32]; }) TYPE(_Atomic _Complex float)
    TYPE(struct { char c; int *ALIGNED(16) const p; }) TYPE(struct { char c; int *const ALIGNED(16) volatile p; })
    TYPE(struct { char c; int *ALIGNED(16) *p; }) TYPE(struct { char c; int *ALIGNED(2) p; }) TYPE(int *ALIGNED(16))
    TYPE(struct { char c; int *ALIGNED(16) p; } __attribute__((packed))) TYPE(struct { char c; int *p ALIGNED(16); })
}
