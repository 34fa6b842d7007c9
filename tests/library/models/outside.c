#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int fetch(int *out, const int *in);
int fetched(int x) { // paths: 3
    int value = 0, fixed = x;
    if (fetch(&value, &fixed) < 0) return -1;
    return value == 7 ? fixed == x : 0;
}

struct range { int low, high; };
struct range current(void);
int is_empty(void) { struct range r = current(); return r.low >= r.high ? 1 : 0; } // paths: 2

const char *setting(const char *name);
int is_on(void) { const char *s = setting("mode"); return s && !strcmp(s, "on") ? 1 : 0; } // paths: 3

extern int verbosity;
extern const short limits[4];
int is_loud(void) { return verbosity > 2 ? 1 : 0; } // paths: 2
int is_limited(void) { return limits[1] == 5 ? 1 : 0; } /* declines */ // paths: 2

int visit(int (*each)(void *, int), void *context) { return each(context, 1) ? each(context, 2) : -1; } // paths: 2
int low_of(void *context) { struct range *r = context; return r->low == 4 ? r->high : 0; } // paths: 2

int complain(int x) { // paths: 2
    if (x < 0) fprintf(stderr, "%d is negative\n", x);
    else printf("%s\n", "fine");
    return 0;
}

int key(void) { int c = getchar(); return c == EOF ? -1 : c > 255 ? -2 : c == 'q' ? 1 : 0; } // paths: 3
int asked(void) { int n; return scanf("%d", &n) == 1 && n > 9 ? 1 : 0; } /* declines */ // paths: 3
int said_yes(void) { char line[8]; return fgets(line, sizeof line, stdin) && !strcmp(line, "y\n") ? 1 : 0; } /* declines */ // paths: 3
int interrupted(int fd) { char c; return read(fd, &c, 1) < 0 && errno == EINTR ? 1 : 0; } // paths: 3
int has_home(void) { return getenv("HOME") ? 1 : 0; } // paths: 2

void klee_make_symbolic(void *address, size_t size, const char *name);
void klee_assume(unsigned long holds);
int klee_harness(void) { /* declines */ // paths: 2
    int x;
    char text[4];
    klee_make_symbolic(&x, sizeof x, "x");
    klee_make_symbolic(text, sizeof text, "text");
    klee_assume(x > 0);
    text[3] = 0;
    if (x < 0) return -1;
    return strcmp(text, "ab") ? 100 / x : 0; // when: !strcmp(text, "ab")
}

int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int holds);
int verifier_harness(void) { /* declines */ // paths: 2
    int x = __VERIFIER_nondet_int();
    __VERIFIER_assume(x > 10);
    return x < 5 ? -1 : x == 12 ? 1 : 0;
}
