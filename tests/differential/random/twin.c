// Runs a program on every input, and writes one record of 64-bit words for each: the fault's kind and line,
// the last `return`, its value, the two globals, the number of decisions, and the decisions.
//
// The program follows this text, and ends with `run`, which calls it on the input with a given number.
// Operands are evaluated from left to right. Each operation is checked first, so nothing here is undefined.

enum { CLEAN, DIVISION_BY_ZERO, SIGNED_OVERFLOW, INVALID_SHIFT, OUT_OF_BOUNDS, ASSERTION_FAILURE };
enum { MOST_DECISIONS = 60, TOO_LONG = 3 };

typedef unsigned long long Word;
static struct { Word fault, line, end, returned, out, state, count, decisions[MOST_DECISIONS]; } record;
static Word call_site, open_switch;
static void *escape[5];

static void run(long input);

#include <stdio.h>

static int decide(Word site, int way) {
    if (record.count == MOST_DECISIONS) __builtin_exit(TOO_LONG);
    record.decisions[record.count++] = call_site << 32 | site << 16 | way;
    return way;
}

// Only the first label after a `switch` is its way. The rest are fallen into.
static void arrive(int arm) {
    if (open_switch) decide(open_switch, arm);
    open_switch = 0;
}

static void fail(int kind, int line) {
    record.fault = kind;
    record.line = line;
    __builtin_longjmp(escape, 1);
}

#define FORBID(condition, kind) if (condition) fail(kind, __LINE__)
#define IS_SIGNED(x) ((__typeof__(x))-1 < 0)
#define GREATEST(x) ((__typeof__(x))(~0ull >> (65 - 8 * sizeof(x))))
#define OPERANDS(left, right) __auto_type l_ = +(left); __auto_type r_ = +(right)
#define CONVERTED(left, right) OPERANDS(left, right); __typeof__(l_ + r_) x_ = l_, y_ = r_

#define IN_ORDER(op, left, right) ({ OPERANDS(left, right); l_ op r_; })
#define ARITHMETIC(op, left, right) ({ \
    CONVERTED(left, right), z_; \
    FORBID(__builtin_##op##_overflow(x_, y_, &z_) && IS_SIGNED(z_), SIGNED_OVERFLOW); \
    z_; })
#define DIVIDE(op, left, right) ({ \
    CONVERTED(left, right); \
    FORBID(y_ == 0, DIVISION_BY_ZERO); \
    FORBID(IS_SIGNED(x_) && x_ == -GREATEST(x_) - 1 && y_ == -1, SIGNED_OVERFLOW); \
    x_ op y_; })
#define SHIFT(op, is_left, left, right) ({ \
    OPERANDS(left, right); \
    FORBID((Word)r_ >= 8 * sizeof l_, INVALID_SHIFT); \
    FORBID(is_left && IS_SIGNED(l_) && (l_ < 0 || l_ > GREATEST(l_) >> r_), INVALID_SHIFT); \
    l_ op r_; })
// Every array has four elements.
#define INDEX(index) ({ Word i_ = (index); FORBID(i_ >= 4, OUT_OF_BOUNDS); i_; })
#define CALL(site, m, n) ({ \
    OPERANDS(m, n); \
    call_site = site; \
    __auto_type z_ = helper(l_, r_); \
    call_site = 0; \
    z_; })
#define SELECT(site, value) ({ __auto_type v_ = +(value); open_switch = site; v_; })
#define END(statement, value) ({ __auto_type v_ = +(value); record.end = statement; v_; })
#define assert(condition) FORBID(!(condition), ASSERTION_FAILURE)

static void attempt(long input) {
    record.fault = record.count = call_site = 0;
    if (!__builtin_setjmp(escape)) run(input);
    fwrite(&record, sizeof(Word), 7 + record.count, stdout);
}

int main(void) {
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    for (long input = 0; input < INPUTS; input++) attempt(input);
}

#line 1
