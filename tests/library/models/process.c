#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *left, const void *right) {
    int a = *(const int *)left, b = *(const int *)right;
    return a < b ? -1 : a > b;
}
int median(int a, int b, int c) { // paths: 2
    int all[3] = {a, b, c};
    qsort(all, 3, sizeof *all, ascending);
    return all[1] > 10 ? all[1] : all[0];
}
long place(int key) { // paths: 2
    static const int primes[] = {2, 3, 5, 7, 11};
    const int *found = bsearch(&key, primes, 5, sizeof *primes, ascending);
    return found ? found - primes : -1;
}

int leave(int x) { if (x < 0) exit(3); return x; } // paths: 2
int set_error(int x) { errno = 0; if (x < 0) errno = EINVAL; return errno; } // paths: 2
int has_message(int code) { return strerror(code) ? 1 : 0; } // paths: 1

int zeroed(size_t n) { // paths: 3
    if (n == 0) return -1;
    int *all = calloc(n, sizeof *all);
    if (!all) return -2;
    int last = all[n - 1];
    free(all);
    return last;
}
int sized(size_t n) { // paths: 3
    char *bytes = malloc(n);
    if (!bytes) return -1;
    if (n > 5) bytes[5] = 1;
    free(bytes);
    return 0;
}
int aligned(int x) { // paths: 2
    void *block;
    if (posix_memalign(&block, 64, sizeof x)) return -1;
    memcpy(block, &x, sizeof x);
    x = *(int *)block;
    free(block);
    return x;
}

struct node { int value; struct node *next; };
int second(struct node *list) { return list && list->next ? list->next->value : -1; } // paths: 3
int pop(struct node *list) { int value = list->value; free(list); return value > 0 ? 1 : 0; } // paths: 2

struct packet { int count; short items[]; };
int third(struct packet *p) { return p->count > 2 && p->items[2] == 9 ? 1 : 0; } // paths: 3
