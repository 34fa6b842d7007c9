/* Faults that need a call or a state that makes no sense, beside those that do not. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct stream { char *buffer; unsigned char size, wanted; };

static void prepare(struct stream *s) {
    if (s->size) return;
    s->buffer = malloc(8);
    s->size = s->wanted;
}
void prepare_twice(struct stream *s) {
    prepare(s); // hint: memory-leak
    prepare(s);
}
int leave_early(struct stream *s) {
    char *scratch = malloc(8); // error: memory-leak
    if (s->size) return -1;
    free(scratch);
    return 0;
}

struct run { signed char length; };

int any_run(const struct run *r) {
    char seen[200] = {0};
    int step = 0;
    if (r->length > 3) step = 1;
    return seen[r->length - 4] + step; // hint: out-of-bounds
}
int run_one_too_long(const struct run *r) {
    char seen[8] = {0};
    return r->length >= 0 && r->length <= 8 ? seen[r->length] : 0; // warning: out-of-bounds
}

unsigned two_words(const unsigned char *p) {
    unsigned first = p[0] << 24; // warning: invalid-shift
    unsigned second = p[4] << 24; // hint: invalid-shift
    return first ^ second;
}
unsigned two_words_mended(const unsigned char *p) { return (unsigned)p[0] << 24 ^ (unsigned)p[4] << 24; }

int two_unset(int is_first) {
    int *p = malloc(3 * sizeof *p), is_set = 0;
    if (is_first == 1 && p[0]) is_set = 1; // error: uninitialized-read
    if (is_first == 2 && p[1]) is_set = 1; // hint: uninitialized-read
    free(p);
    return is_set;
}

static int cell(int i) {
    char row[4] = {0};
    return i < 4 ? row[i] : 0; // hint: out-of-bounds
}
int cell_of_image(int width, int height, int column) { return width > 0 && height > 0 ? cell(column) : 0; }

static int cell_or_next(int i) {
    char row[4] = {0};
    return i >= 0 && i <= 4 ? row[i] : 0; // hint: out-of-bounds // warning: out-of-bounds
}
int next_of_image(int width, int height, int column) { return width > 0 && height > 0 ? cell_or_next(column) : 0; }

static int convert(int channels) {
    int half;
    half = channels / 2;
    assert(half <= 2); // hint: assertion-failure
    return half;
}
int decode(const char *image, int channels) { return image[0] == 'P' ? convert(channels) : 0; }

int first_or_nothing(const char *data, int size) {
    const char *start = size < 0 ? NULL : data;
    return size ? *start : 0; // hint: null-dereference
}
