/* Code as people write it, with nothing wrong. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *resize(void *block, unsigned char size) {
    void *larger = realloc(block, size + 1u);
    if (!larger) free(block);
    return larger;
}

char *join(const char *left, const char *right) {
    size_t a = strnlen(left, 4), b = strnlen(right, 4);
    char *both = malloc(a + b + 1);
    if (!both) return NULL;
    memcpy(both, left, a);
    memcpy(both + a, right, b);
    both[a + b] = '\0';
    return both;
}

char *trim(char *s) {
    while (isspace((unsigned char)*s)) s++;
    char *end = s + strlen(s);
    while (end > s && isspace((unsigned char)end[-1])) end--;
    *end = '\0';
    return s;
}

int has_suffix(const char *s) {
    size_t length = strlen(s);
    return length >= 4 && strcmp(s + length - 4, ".txt") == 0;
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int parse_port(const char *s, unsigned short *port) {
    char *end;
    errno = 0;
    long n = strtol(s, &end, 10);
    if (errno || end == s || *end || n < 1 || n > 65535) return -1;
    *port = (unsigned short)n;
    return 0;
}

struct entry { char *key; int value; struct entry *next; };

static struct entry *new_entry(const char *key) {
    struct entry *e = calloc(1, sizeof *e);
    if (!e) return NULL;
    if (!(e->key = strdup(key))) goto fail;
    return e;
fail:
    free(e);
    return NULL;
}
int insert(struct entry **list, const char *key) {
    struct entry *e = new_entry(key);
    if (!e) return -1;
    e->next = *list;
    *list = e;
    return 0;
}
void clear(struct entry **list) {
    while (*list) {
        struct entry *e = *list;
        *list = e->next;
        free(e->key);
        free(e);
    }
}

int with_cleanup(int mode) {
    int status = -1;
    char *a = NULL, *b = NULL;
    if (!(a = malloc(8)) || !(b = malloc(8))) goto done;
    if (mode > 2) goto done;
    status = 0;
done:
    free(b);
    free(a);
    return status;
}

void *with_header(unsigned char size) { /* declines */
    size_t *block = malloc(sizeof *block + size);
    if (!block) return NULL;
    *block = size;
    return block + 1;
}

void adopt(void *owned);
void hand_over(void) { adopt(malloc(4)); }

int last_of(unsigned char count) {
    if (!count) return 0;
    int values[count];
    memset(values, 0, sizeof values);
    return values[count - 1];
}

void say(const char *format, ...) { /* declines */
    char line[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fputs(line, stderr);
}

int count_lines(const char *path) { /* declines */
    char line[80];
    unsigned lines = 0;
    FILE *file = fopen(path, "r");
    if (!file) return -1;
    while (lines < 2 && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        lines++;
    }
    fclose(file);
    return (int)lines;
}
