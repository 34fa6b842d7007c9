/* Makes the allocations fail that FAILING lists, such as `<malloc()#2>`, and runs only the test that ONLY names. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_failing(const char *function, int *calls) {
    char name[64];
    ++*calls;
    snprintf(name, sizeof name, *calls == 1 ? "<%s()>" : "<%s()#%d>", function, *calls);
    return strstr(getenv("FAILING"), name) && (errno = ENOMEM);
}

static int mallocs, callocs, reallocs, strdups, alignments, prints;
#define malloc(size) (is_failing("malloc", &mallocs) ? NULL : malloc(size))
#define calloc(count, size) (is_failing("calloc", &callocs) ? NULL : calloc(count, size))
#define realloc(old, size) (is_failing("realloc", &reallocs) ? NULL : realloc(old, size))
#define strdup(text) (is_failing("strdup", &strdups) ? NULL : strdup(text))
#define posix_memalign(...) (is_failing("posix_memalign", &alignments) ? ENOMEM : posix_memalign(__VA_ARGS__))
#define asprintf(...) (is_failing("asprintf", &prints) ? -1 : asprintf(__VA_ARGS__))

#define RUN_IF_CHOSEN(test) (strcmp(getenv("ONLY"), #test) ? (void)0 : (errno = 0, PL_RUN(test)))
