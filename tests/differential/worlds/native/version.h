/* What a generated program and the judge know of each other. */
#include <stddef.h>

enum { MODE, LEVEL, HITS, GLOBALS };
enum { NODE_LEAVES = 8, PAIR_LEAVES = 2, TABLE_SIZE = 4 };

struct arguments {
    int a, b;
    unsigned u;
    float x;
    void *p, *q, *out, *k, *buf, *src;
    unsigned short len;
};

/* Offsets are in one order of members, whatever order the version declares. What it lacks is null. */
struct version {
    int (*call)(const struct arguments *);
    size_t node_size, node[NODE_LEAVES], pair[PAIR_LEAVES];
    int *globals[GLOBALS];
    const unsigned char *table;
};

extern const struct version *const versions[];

int ask(int);
void tick(void);
void fill(void *pair);
void touch(void *node);
void look(const void *node);
void fetch(int *);
void emit(const unsigned char *, unsigned);
void each(void (*)(void));

void count_iteration(void);
void *checked_malloc(size_t);
void *checked_calloc(size_t, size_t);
void checked_free(void *);
void checked_memset(void *, int, size_t);
void checked_memmove(void *, const void *, size_t);
void checked_memcpy(void *, const void *, size_t);
