#include <stddef.h>

struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { int whole; char parts[4]; }; };

#define BOTH(declarator, ...) { static declarator = __VA_ARGS__; DUMP(v); } { declarator = __VA_ARGS__; DUMP(v); }

int numbers[] = {1, 2, 3}, tentative[], *second = &numbers[1], *last = numbers + sizeof numbers / sizeof *numbers - 1;
const char *const words[] = {"one", "two" "three", &"four"[1]};
struct node { struct node *next; int (*print)(const char *); } ring = {&ring, puts};
struct point *origin = &(struct point){4, 5};
static const int base = 40;
int derived = base + 2;
struct { int count; short items[]; } flexible = {2, {7, 8}};

static struct point flip(struct point p) { p = (struct point){p.y, p.x}; return p; }
static int next(void) { static int count = 10; return count++; }

int main(void) {
    BOTH(int v, {3}) BOTH(int v[4], {1}) BOTH(int v[], {[3] = 1, 2, [1] = 5, 6}) BOTH(int v[2][2], {1, 2, 3})
    BOTH(int v[][2], {{1}, 2, 3, 4}) BOTH(char v[], "ab") BOTH(char v[2], "ab") BOTH(char v[5], {"ab"})
    BOTH(char v[][3], {"a", "bc"}) BOTH(wchar_t v[], L"a" "b") BOTH(short v[6], {[1 ... 3] = 7, 8}) BOTH(int v[2], {})
    BOTH(struct point v[3], {[0 ... 1] = {1, 2}, [1].y = 9}) BOTH(struct point v[], {[1] = {1, 2}, [1] = {.y = 3}})
    BOTH(struct point v, {y: 1, x: 2}) BOTH(float v[2], {1, -0.1}) BOTH(_Bool v, 7) BOTH(unsigned char v, 300)
    BOTH(int v[2], {0 != &derived, 0 == &derived})
    BOTH(struct shape v, {"abc", 1, 2, 3, 4, 5}) BOTH(struct shape v, {.corners[0].y = 1, 2, 3, 4})
    BOTH(struct shape v, {.whole = -1, .name = {'a'}}) BOTH(struct shape v, {.parts[2] = 1, 2})
    BOTH(struct shape v, {.whole = -1, .parts[1] = 1}) BOTH(struct shape v, {.parts[0] = 1, .parts[2] = 3})
    BOTH(struct shape v[], {"a", {{1}}, 2, "b"}) BOTH(struct point v[2], {(struct point){1, 2}, 3})

    SHOW(*second); SHOW(*last); SHOW(tentative[0]); puts(words[1]); puts(words[2]); ring.next->print("ring");
    SHOW(origin->y); SHOW(derived); SHOW(flexible.items[1]); next(); SHOW(next());

    struct point p = {1, 2}, q = flip(p), both[] = {p, q, 5};
    DUMP(p); DUMP(both); SHOW(flip(q).x); SHOW((p.x ? q : p).x); p = q = flip(q); DUMP(p);
    for (int i = 0; i < 2; i++) {
        int *fresh = (int[3]){i};
        SHOW(fresh[0] + fresh[2]++);
    }

    struct in { int x, r[2]; } s = {1, {2, 3}};
    struct out { int first; struct in a; };
    struct out over[] = {{.a = s, .a.r = {7}}, {.a = s, .a.x = 7}, {.a = s, .first = 4, 5}, {.a.x = 7, .a = s},
                         {.a = s, .a = {8, 9}, .a.r[1] = 6}, {.a = s, .first = 4}};
    DUMP(over);
    BOTH(struct out v, {.a = (struct in){1, {2, 3}}, .a.r = {7}})
    BOTH(struct out v, {.a = (struct in){1, {2, 3}}, .a.r[0] = 7})
}
