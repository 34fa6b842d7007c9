#include <stdlib.h>
#include <string.h>

struct node { int value; struct node *next; };

int read_freed(void) {
    int *p = malloc(sizeof *p);
    *p = 1;
    free(p);
    return *p; // error: use-after-free
}
int read_then_free(void) {
    int *p = malloc(sizeof *p);
    *p = 1;
    int value = *p;
    free(p);
    return value;
}

void free_list(struct node *list) {
    for (; list; list = list->next) free(list); // error: use-after-free
}
void free_list_mended(struct node *list) {
    for (struct node *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

int after_scope(int x) {
    int *p = &x;
    if (x > 0) {
        int inner = 5;
        p = &inner;
    }
    return *p; // error: use-after-free
}
int within_scope(int x) {
    int inner = 5, *p = &x;
    if (x > 0) p = &inner;
    return *p;
}

int stale_after_growing(void) {
    char *old = calloc(4, 1), *grown = realloc(old, 4096);
    int first = old[0]; // error: use-after-free
    free(grown);
    return first;
}
int fresh_after_growing(void) {
    char *old = calloc(4, 1), *grown = realloc(old, 4096);
    int first = grown[0];
    free(grown);
    return first;
}

void free_twice(int is_early) {
    char *p = malloc(4);
    if (is_early) free(p);
    free(p); // error: double-free
}
void free_once(int is_early) {
    char *p = malloc(4);
    if (is_early) { free(p); p = NULL; }
    free(p);
}
void free_argument_twice(struct node *n) {
    free(n);
    free(n); // error: double-free
}
void free_old_and_new(void) {
    char *old = malloc(4), *grown = realloc(old, 4096);
    free(grown);
    free(old); // error: double-free
}

void free_local(int is_small) {
    char small[4], *p = is_small ? small : malloc(64);
    free(p); // error: invalid-free
}
void free_local_mended(int is_small) {
    char small[4], *p = is_small ? small : malloc(64);
    if (p != small) free(p);
}
void free_middle(void) {
    char *p = malloc(8);
    free(p + 1); // error: invalid-free
}
void free_literal(int has_name) {
    char *name = has_name ? strdup("x") : "none";
    free(name); // error: invalid-free
}

int early_return(int x) {
    char *p = malloc(8); // error: memory-leak
    if (x < 0) return -1;
    free(p);
    return 0;
}
int early_return_mended(int x) {
    if (x < 0) return -1;
    free(malloc(8));
    return 0;
}

struct node *make_pair(void) {
    struct node *first = malloc(sizeof *first); // error: memory-leak
    if (!first) return NULL;
    first->next = calloc(1, sizeof *first);
    if (!first->next) return NULL;
    return first;
}
struct node *make_pair_mended(void) {
    struct node *first = malloc(sizeof *first);
    if (!first) return NULL;
    first->next = calloc(1, sizeof *first);
    if (!first->next) { free(first); return NULL; }
    return first;
}

char *grow(void) {
    char *p = malloc(4); // error: memory-leak
    p = realloc(p, 64);
    if (!p) return NULL;
    return p;
}
char *grow_mended(void) {
    char *p = malloc(4), *grown = realloc(p, 64);
    if (!grown) free(p);
    return grown;
}

void overwrite(void) {
    char *p = strdup("a"); // error: memory-leak
    p = strdup("b");
    free(p);
}
void free_head_only(void) {
    struct node *head = malloc(sizeof *head);
    head->next = malloc(sizeof *head); // error: memory-leak
    free(head);
}

static char *cache;
void keep_in_global(void) { cache = malloc(4); }
void keep_in_argument(struct node *n) { n->next = calloc(1, sizeof *n); }

int untested_allocation(void) {
    int *p = malloc(sizeof *p);
    *p = 3;
    free(p);
    return 0;
}
int used_though_failed(void) {
    int *p = malloc(sizeof *p);
    if (!p) *p = 0; // error: null-dereference
    free(p);
    return 0;
}

int unset_on_one_side(int x) {
    int y;
    if (x > 0) y = 1;
    return y > 0 ? 5 : 6; // error: uninitialized-read
}
int set_on_both_sides(int x) {
    int y = 0;
    if (x > 0) y = 1;
    return y > 0 ? 5 : 6;
}
int unset_on_heap(void) {
    int *p = malloc(2 * sizeof *p), is_set = 0;
    p[0] = 1;
    if (p[1]) is_set = 1; // error: uninitialized-read
    free(p);
    return is_set;
}
int zeroed_on_heap(void) {
    int *p = calloc(2, sizeof *p), is_set = 0;
    if (p[1]) is_set = 1;
    free(p);
    return is_set;
}
int unset_terminator(void) {
    char text[4];
    text[0] = 'a';
    return strlen(text) == 1; // error: uninitialized-read
}
int copy_half_set(void) {
    struct node a, b;
    a.value = 1;
    b = a;
    return b.value;
}
