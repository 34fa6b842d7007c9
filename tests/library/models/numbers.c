#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int is_large(const char *s) { return atoi(s) > 100 ? atoi(s) : 0; } // paths: 2
int is_answer(const char *s) { return atol(s) == -42 ? 1 : 0; } // paths: 2
long whole(const char *s) { // paths: 4
    char *end;
    long n = strtol(s, &end, 10);
    if (end == s) return -1;
    if (*end) return -2;
    return n > 65535 ? -3 : n;
}
int hexadecimal(const char *s) { return strtoul(s, NULL, 16) == 0xbeef ? 1 : 0; } // paths: 2
int any_base(const char *s) { return strtol(s, NULL, 0) == 64 && s[0] == '0' ? s[1] : 0; } // paths: 3
int too_large(void) { errno = 0; return strtol("99999999999999999999", NULL, 10) == LONG_MAX && errno == ERANGE; } // paths: 1
int too_large_real(void) { errno = 0; return isinf(strtod("1e999", NULL)) && errno == ERANGE; } // paths: 1
double known_real(void) { char *end; double x = strtod(" -1.5e2x", &end); return x + *end; } // paths: 1
int real(const char *s) { return atof(s) > 0.5 ? 1 : 0; } // paths: 2
int negative_real(const char *s) { char *end; double x = strtod(s, &end); return end == s ? 0 : x < 0 ? 1 : 2; } // paths: 3
int scanned(const char *s) { // paths: 3
    int hours, minutes;
    if (sscanf(s, "%d:%d", &hours, &minutes) != 2) return -1;
    return minutes > 59 ? -2 : minutes;
}
int scanned_word(const char *s) { // paths: 3
    char word[4], mark;
    if (sscanf(s, "%3s %c", word, &mark) < 2) return -1;
    return strcmp(word, "set") ? 0 : mark;
}

int digits(int n) { char text[16]; return snprintf(text, sizeof text, "%d", n) > 3 ? text[0] : 0; } // paths: 2
int cut_short(unsigned n) { char text[4]; return snprintf(text, sizeof text, "#%x", n) >= 4 ? text[2] : 0; } // paths: 2
int padded(unsigned char n) { char text[16]; sprintf(text, "%03u|%-3c|", n, 'x'); return strcmp(text, "042|x  |") ? 0 : 1; } // paths: 2
int reals(void) { char text[64]; sprintf(text, "%.2f %g %e", 2.675, 1e-5, 10.0); return strcmp(text, "2.67 1e-05 1.000000e+01"); } // paths: 1
int address(void) { char text[32]; snprintf(text, sizeof text, "at %p", (void *)text); return text[0]; } /* declines */ // paths: 1

static int format(char *text, const char *pattern, ...) { /* declines */
    va_list arguments;
    va_start(arguments, pattern);
    int length = vsnprintf(text, 16, pattern, arguments);
    va_end(arguments);
    return length;
}
int forwarded(unsigned char n) { char text[16]; return format(text, "%s=%d", "n", n) == 5 ? text[2] : 0; } // paths: 2

int quotient(int n) { div_t d = div(n, 7); return d.rem == -3 ? d.quot : 0; } // paths: 2
int bits(unsigned x) { return __builtin_popcount(x) == 3 ? __builtin_ctz(x) + __builtin_clz(x) : __builtin_ffs((int)x); } // paths: 2
int swapped(unsigned x) { return __builtin_bswap32(x) == 0x12345678 ? 1 : 0; } // paths: 2
int checked(int a, int b) { int sum; return __builtin_add_overflow(a, b, &sum) ? -1 : sum; } // paths: 2
int expected(int x) { return __builtin_expect(x > 3, 0) ? 1 : 0; } // paths: 2

int kind(double x) { return isnan(x) ? 0 : isinf(x) ? 1 : x == 0 ? 2 : signbit(x) ? 3 : 4; } // paths: 5
int unordered(float x, float y) { return x < y ? 1 : x >= y ? 2 : 3; } // paths: 3
int class_of(double x) { return fpclassify(x) == FP_SUBNORMAL ? 1 : isunordered(x, 1.0) ? 2 : 0; } // paths: 3
double nearest(double x) { return floor(x) == 3 ? ceil(x) : fabs(x) > 10 ? round(x) : trunc(x); } // paths: 3
double root(double x) { return sqrt(x) > 2 ? fmin(x, 9) : 0; } // paths: 2
double constants(void) { return pow(2, 10) + exp(1) + log(10) + sin(1) + fmod(7, 4) + atan2(1, 2) + erf(0) + tgamma(5); } // paths: 1
int sampled(double x) { return log(x) > 1 ? 1 : 0; } // paths: 2
