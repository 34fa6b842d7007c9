/* Strings that are longer than the input size, and the buffers that they overrun. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int copy(const char *s) {
    char name[64];
    strcpy(name, s); // warning: out-of-bounds
    return name[0];
}
int copy_loosely(const char *s) {
    char name[64];
    if (strlen(s) > sizeof name) return -1;
    strcpy(name, s); // warning: out-of-bounds
    return name[0];
}
int copy_mended(const char *s) { // paths: 2
    char name[64];
    if (strlen(s) >= sizeof name) return -1; // when: strlen(s) >= sizeof name
    strcpy(name, s);
    return name[0];
}

int copy_measured(const char *s) {
    char name[32];
    size_t length = strlen(s);
    if (length > 32) return -1;
    memcpy(name, s, length);
    name[length] = 0; // warning: out-of-bounds
    return name[0];
}
int copy_measured_mended(const char *s) {
    char name[32];
    size_t length = strlen(s);
    if (length > 31) return -1;
    memcpy(name, s, length);
    name[length] = 0;
    return name[0];
}

int path_of(const char *name) {
    char path[256];
    sprintf(path, "/srv/%s", name); // warning: out-of-bounds
    return path[0];
}
int path_of_mended(const char *name) {
    char path[256];
    return snprintf(path, sizeof path, "/srv/%s", name) >= (int)sizeof path ? -1 : path[0];
}

int append(const char *s) {
    char line[40] = "> ";
    strcat(line, s); // warning: out-of-bounds
    return line[0];
}
int append_mended(const char *s) {
    char line[40] = "> ";
    strncat(line, s, sizeof line - 3);
    return line[0];
}

int first_word(const char *s) {
    char word[8];
    return sscanf(s, "%s", word) == 1 ? word[0] : 0; // warning: out-of-bounds
}
int first_word_mended(const char *s) {
    char word[8];
    return sscanf(s, "%7s", word) == 1 ? word[0] : 0;
}

int take(const unsigned char *data, size_t size) {
    unsigned char head[64] = {0};
    if (size > 65) return -1;
    memcpy(head, data, size); // warning: out-of-bounds
    return head[0];
}
int take_mended(const unsigned char *data, size_t size) {
    unsigned char head[64] = {0};
    if (size > 64) return -1;
    memcpy(head, data, size);
    return head[0];
}

struct account { char owner[32]; int balance; };
void set_owner(struct account *a, const char *s) { strcpy(a->owner, s); } // warning: out-of-bounds
void set_owner_mended(struct account *a, const char *s) { snprintf(a->owner, sizeof a->owner, "%s", s); }

int show_unterminated(void) {
    char tag[2] = {'o', 'k'};
    puts(tag); // error: out-of-bounds
    return 0;
}

int chop(const char *s) {
    return s[strlen(s) - 1] == '\n'; // warning: out-of-bounds
}
int chop_mended(const char *s) { return *s && s[strlen(s) - 1] == '\n'; }

int *squares(unsigned char n) {
    int *all = malloc(n * sizeof *all);
    if (!all) return NULL;
    all[n] = 0; // error: out-of-bounds
    return all;
}
int *squares_mended(unsigned char n) {
    int *all = malloc(n * sizeof *all);
    if (!all) return NULL;
    for (int i = 0; i < n; i++) all[i] = i * i;
    return all;
}
