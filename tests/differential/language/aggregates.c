#include <stddef.h>
#include <stdlib.h>

CASE(punning) { union { int n; unsigned char bytes[4]; short halves[2]; } u = { a * 257 }; u.bytes[2] = b; return u.halves[1] * 3LL + u.n; }
struct __attribute__((packed)) tight { char c; int n; short s : 9; };
#pragma pack(push, 2)
struct paired { char c; long n; };
#pragma pack(pop)
struct spaced { char c; _Alignas(16) char d; int : 0; char e; };
CASE(packing) { struct tight t = { 1, a, b }; return sizeof t + sizeof(struct paired) * 100 + offsetof(struct spaced, e) * 10000 + ((char *)&t)[1] + t.s; }
CASE(own_alignment) { struct tight t; struct spaced s; _Alignas(32) long n; static char c __attribute__((aligned(4))); return __alignof__(t.n) + __alignof__(s.d) * 10 + __alignof__(n) * 1000 + __alignof__(c) * 100000; }
CASE(anonymous) { struct { int tag; union { struct { short x, y; }; int both; }; } s = { .y = a, .x = b }; return s.both; }
CASE(flexible) {
    struct list { int count; short items[]; } *p = malloc(sizeof *p + 3 * sizeof(short));
    p->items[2] = a;
    int result = p->items[2] + sizeof *p;
    free(p);
    return result;
}
struct point { int x, y; };
CASE(initializers) {
    struct { struct point p[2]; char name[4]; int last; } s = { 1, 2, .p[1].y = a, "abcd", b };
    int v[] = { [2 ... 4] = 7, 8, [3] = a };
    return s.p[0].y + s.p[1].x + s.p[1].y * 3 + s.name[3] + s.last * 5 + v[b & 3] + sizeof v;
}
CASE(literals) { struct point *p = &(struct point){ .y = a }; int *v = (int[]){ 1, b, 3 }; p->x++; return p->x + p->y + v[1]; }
static struct point flipped(struct point p) { int x = p.x; p.x = p.y; p.y = x; return p; }
CASE(by_value) { struct point p = { a, b }, q = flipped(p); p = flipped(q = p); return p.x * 3 + q.x + flipped(p).y; }
union number { int n; double d; char *s; };
static int whole(union number u) { return u.n; }
CASE(union_cast) { union number u = (union number)2.5; return whole((union number)(a + 1)) + (int)(u.d * 2); }
typedef union __attribute__((transparent_union)) { int *n; unsigned *u; } either;
static int first(either e) { return *e.n; }
CASE(transparent) { unsigned u = a; return first(&u); }
