#define _GNU_SOURCE
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

int command(const char *s) { // paths: 3
    if (strcmp(s, "add") == 0) return 1; // when: strcmp(s, "add") == 0
    if (!strcmp(s, "remove")) return 2; // when: strcmp(s, "add") != 0 && !strcmp(s, "remove")
    return 0;
}
int order(const char *a, const char *b) { int n = strcmp(a, b); return n < 0 ? -1 : n > 0 ? 1 : 0; } // paths: 3
int is_long(const char *s) { return strlen(s) > 3 ? (int)strlen(s) : -1; } // paths: 2 // when: strlen(s) > 3
int capped(const char *s) { return strnlen(s, 4) == 4 ? 1 : 0; } // paths: 2
int is_option(const char *s) { return strncmp(s, "--", 2) == 0 ? s[2] : -1; } // paths: 2
int is_yes(const char *s) { return strcasecmp(s, "Yes") == 0 && s[0] == 'y' ? 1 : 0; } // paths: 3
int is_get(const char *s) { return strncasecmp(s, "GET ", 4) ? 0 : 1; } // paths: 2
long equals_at(const char *s) { const char *p = strchr(s, '='); return p && p - s > 2 ? p - s : -1; } // paths: 3
int is_c_file(const char *s) { const char *p = strrchr(s, '.'); return p && !strcmp(p, ".c") ? 1 : 0; } // paths: 3
long until_comma(const char *s) { long n = strchrnul(s, ',') - s; return n == 2 ? s[n] : -1; } // paths: 2
long scheme(const char *s) { const char *p = strstr(s, "://"); return p ? p - s : -1; } // paths: 2
int indent(const char *s) { return strspn(s, " \t") == 2 ? 1 : strcspn(s, ",;") == 3 ? 2 : 0; } // paths: 3
int first_mark(const char *s) { const char *p = strpbrk(s, "!?"); return p ? *p : 0; } // paths: 2
int has_magic(const unsigned char *data, size_t size) { return size >= 4 && !memcmp(data, "\177ELF", 4) ? 1 : 0; } // paths: 3
long line_end(const char *data, size_t size) { const char *p = memchr(data, '\n', size); return p ? p - data : -1; } // paths: 2

int joined(const char *s) { // paths: 3
    char text[32] = "a";
    if (strlen(s) > 8) return -1;
    strcat(text, s);
    strncat(text, "xyz", 2);
    return strcmp(text, "abxy") ? (int)strlen(text) : 0;
}
int shifted(int x) { // paths: 2
    char text[8] = "abcdef";
    text[0] = (char)x;
    memmove(text + 1, text, 4);
    memset(text + 5, 'z', 2);
    return memcmp(text + 1, "qbcdzz", 7) ? 0 : 1;
}
int copied(const char *s) { // paths: 2
    char *copy = strndup(s, 3);
    int n = strcmp(copy, "abc") ? 0 : 1;
    free(copy);
    return n;
}
int second_word(const char *s) { // paths: 3
    char text[6] = {0};
    strncpy(text, s, 5);
    if (!strtok(text, " ")) return -1;
    char *word = strtok(NULL, " ");
    return word ? *word : 0;
}
int second_field(const char *s) { // paths: 2
    char text[6] = {0}, *rest = text;
    strncpy(text, s, 5);
    strsep(&rest, ",");
    return rest ? *rest : -1;
}
int wide_length(int c) { wchar_t text[4] = {L'a', c, L'c', 0}; return wcslen(text) == 3 ? 1 : 0; } // paths: 2

int by_table(unsigned char c) { // paths: 7
    if (isdigit(c)) return 1; // when: isdigit(c)
    if (isupper(c)) return tolower(c);
    if (isalpha(c)) return toupper(c);
    if (isspace(c)) return 4;
    if (ispunct(c)) return 5;
    return iscntrl(c) ? 6 : 7;
}
int by_function(unsigned char c) { // paths: 5
    if ((isxdigit)(c)) return (toupper)(c);
    if ((isalnum)(c)) return (tolower)(c);
    if ((isblank)(c)) return 3;
    return (isprint)(c) ? 4 : 5;
}
int of_plain_char(const char *s) { return isalpha(s[0]) ? 1 : toupper(s[0]) == '_' ? 2 : 0; } // paths: 3
int ascii(int c) { return (isascii)(c) ? 1 : (toascii)(c); } // paths: 2
