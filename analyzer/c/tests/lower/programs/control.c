#include <assert.h>
#include <stdarg.h>

static int note(int value) { printf("note %d\n", value); return value; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

static int classify(int n) {
    int sum = 0;
    switch (n) {
    case -2 ... 0: sum += 1;
    case 1: case 2: sum += 10; break;
    default: sum += 100;
    case 5: { int inner[1] = {n}; if (inner[0] > 5) break; }
    case 'a': switch (n) case 5: return -1;
    }
    return sum;
}

static void copy(char *to, const char *from, int count) {
    int rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { *to++ = *from++;
    case 3:      *to++ = *from++;
    case 2:      *to++ = *from++;
    case 1:      *to++ = *from++;
            } while (--rounds > 0);
    }
}

static double total(int count, ...) {
    va_list list, again;
    va_start(list, count);
    va_copy(again, list);
    double sum = va_arg(again, int);
    while (count--) sum += va_arg(list, int);
    sum += va_arg(list, double) + *va_arg(list, char *);
    va_end(list);
    return sum;
}

static int variable(int n) {
    int squares[n];
    for (int i = 0; i < n; i++) squares[i] = i * i;
    n = 1;
    return squares[sizeof squares / sizeof *squares - 1];
}

int main(void) {
    for (int n = -3; n < 7; n++) SHOW(classify(n));
    char text[8] = "";
    copy(text, "abcdefg", 6);
    DUMP(text);
    SHOW(note(0) && note(1)); SHOW(note(2) || note(3)); SHOW(!(note(0) || !note(4))); SHOW(note(5) ?: note(6));
    note(0) ? note(7) : (void)note(8);

    int i = 0, kept[1] = {3};
again:
    for (int j[1] = {0};; j[0]++) {
        int inner[1] = {j[0]};
        if (inner[0] == 1) continue;
        if (inner[0] == 3) goto out;
        SHOW(inner[0] + kept[0]);
    }
out:
    if (++i < 2) goto again;
    do { if (i++ < 4) continue; break; } while (note(i));

    int (*table[])(int) = {factorial, &note};
    assert(table[0](3) == 6 && i);
    SHOW((*table[0])(5)); REAL(total(2, (char)1, 2, 0.5f, "a")); SHOW(variable(4));
    SHOW(({ int t[1] = {i}; t[0] + 1; }) + ({ __label__ done; goto done; done: 2; }));

    int n = 3, row = 0, flat[3], rows[4][n], (*unset)[n];
    void *any = flat;
    SHOW(sizeof(*(int (*)[n])any)); SHOW(sizeof *unset);
    __typeof__((int (*)[n + 1])any) written = any;
    __typeof__(*(int (*)[n + 2])any) whole;
    __auto_type inferred = (int (*)[n + 3])any;
    n = 9;
    SHOW(sizeof *written); SHOW(sizeof whole); SHOW(sizeof *inferred);
    (void)sizeof(rows[row++]); SHOW(row);
    (void)sizeof(rows[row++][0]); (void)sizeof(rows + row++); (void)__alignof__(rows[row++]); SHOW(row);
    __typeof__(rows + row++) next = rows; SHOW(row);
    SHOW(sizeof(rows[note(*&row)])); SHOW(sizeof(__typeof__(rows[row++]))); SHOW(row);
}
