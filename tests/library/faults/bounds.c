#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

int fill_one_too_many(void) {
    int a[4];
    for (int i = 0; i <= 4; i++) a[i] = i; // error: out-of-bounds
    return a[0];
}
int fill_mended(void) {
    int a[4];
    for (int i = 0; i < 4; i++) a[i] = i;
    return a[0];
}

int month(int i) { return i >= 0 && i <= 12 ? days[i] : 0; } // warning: out-of-bounds
int month_unsigned_check(int i) { return i < 12 ? days[i] : 0; } // warning: out-of-bounds
int month_mended(int i) { return i >= 0 && i < 12 ? days[i] : 0; }
int month_unchecked(int i) { return days[i]; } // hint: out-of-bounds
int month_sentinel(int i) { return i != -1 ? days[i] : 0; } // hint: out-of-bounds
int month_of_text(const char *s) { return days[s[0] - '0']; } // warning: out-of-bounds

int checksum(const unsigned char *data, size_t size) {
    unsigned char sum = 0;
    for (size_t i = 0; i < size; i++) sum ^= data[i];
    return sum;
}

int last_of_packet(const unsigned char *data, size_t size) {
    if (size < 1) return -1;
    return data[data[0]]; // warning: out-of-bounds
}
int last_of_packet_mended(const unsigned char *data, size_t size) {
    if (size < 1 || data[0] >= size) return -1;
    return data[data[0]];
}

int after_escape(const char *s) { return s[0] == '\\' ? s[2] : 0; } // warning: out-of-bounds
int after_escape_mended(const char *s) { return s[0] == '\\' && s[1] ? s[2] : 0; }

int copy_name(const char *s) {
    char name[8];
    strcpy(name, s); // warning: out-of-bounds
    return name[0];
}
int copy_name_loosely(const char *s) {
    char name[8];
    if (strlen(s) > sizeof name) return -1;
    strcpy(name, s); // warning: out-of-bounds
    return name[0];
}
int copy_name_mended(const char *s) {
    char name[8];
    if (strlen(s) >= sizeof name) return -1;
    strcpy(name, s);
    return name[0];
}

int copy_unterminated(const char *s) {
    char name[4];
    strncpy(name, s, sizeof name);
    return (int)strlen(name); // warning: out-of-bounds
}
int copy_terminated(const char *s) {
    char name[4];
    strncpy(name, s, sizeof name - 1);
    name[3] = 0;
    return (int)strlen(name);
}

char *duplicate(const char *s) {
    char *copy = malloc(strlen(s));
    if (copy) strcpy(copy, s); // error: out-of-bounds
    return copy;
}
char *duplicate_mended(const char *s) {
    char *copy = malloc(strlen(s) + 1);
    if (copy) strcpy(copy, s);
    return copy;
}

int greet(const char *s) {
    char line[10];
    sprintf(line, "hi, %s", s); // warning: out-of-bounds
    return line[0];
}
int greet_mended(const char *s) {
    char line[10];
    snprintf(line, sizeof line, "hi, %s", s);
    return line[0];
}

int take(const char *data, size_t size) {
    char head[8] = {0};
    if (size > 9) return -1;
    memcpy(head, data, size); // warning: out-of-bounds
    return head[0];
}
int take_mended(const char *data, size_t size) {
    char head[8] = {0};
    if (size > 8) return -1;
    memcpy(head, data, size);
    return head[0];
}

struct user { char name[4]; int slots[3]; int is_admin; };

int set_slot(unsigned i) {
    struct user u = {0};
    if (i <= 3) u.slots[i] = 1; // warning: out-of-bounds
    return u.is_admin;
}
int set_slot_mended(unsigned i) {
    struct user u = {0};
    if (i < 3) u.slots[i] = 1;
    return u.is_admin;
}

int set_name(const char *s) {
    struct user u = {0};
    if (strlen(s) > 4) return -1;
    strcpy(u.name, s); // warning: out-of-bounds
    return u.slots[0];
}
int set_name_mended(const char *s) {
    struct user u = {0};
    if (strlen(s) > 3) return -1;
    strcpy(u.name, s);
    return u.slots[0];
}

void rename_user(struct user *u, const char *s) { strcpy(u->name, s); } // warning: out-of-bounds

void copy_from_first_member(struct user *to, const struct user *from) { memcpy(to->name, from->name, sizeof *to); }
void clear_tail(struct user *u) { memset(u->slots, 0, sizeof *u - sizeof u->name); }

struct message { int length; char text[1]; };
struct message *make_message(const char *s) {
    struct message *m = malloc(sizeof *m + strlen(s));
    if (m) strcpy(m->text, s);
    return m;
}

int read_null(void) { int *p = NULL; return *p; } // error: null-dereference
int wrong_way_round(int *p) { return p == NULL ? *p : 0; } // error: null-dereference
int right_way_round(int *p) { return p != NULL ? *p : 0; }
int never_tested(int *p) { return *p; }

int tested_once(int *p) {
    int n = 0;
    if (p) n = 1;
    *p = n; // hint: null-dereference
    return n;
}

int after_colon(const char *s) {
    const char *colon = strchr(s, ':');
    return colon[1]; // warning: null-dereference
}
int after_colon_mended(const char *s) {
    const char *colon = strchr(s, ':');
    return colon ? colon[1] : 0;
}

struct parser { int depth; char seen[8]; };

// `len` is the length of `s` alone, since only a member of `p` is indexed.
int last_seen(struct parser *p, const char *s, int len) {
    char last = p->seen[p->depth & 7];
    return len > 0 ? s[0] == last : last;
}

struct ring { unsigned char data[8]; unsigned head, count; };
int ring_push(struct ring *r, unsigned char v) { // paths: 2
    if (r->count >= 8) return -1; // when: r->count < 8
    r->data[(r->head + r->count++) % 8] = v;
    return 0;
}
const char *season(unsigned i) { // paths: 2
    static const char *const names[] = {"spring", "summer", "fall", "winter"};
    return i < 4 ? names[i] : "none"; // when: i < 4
}
