/* Runs pairs of versions in the same worlds. Each job on standard input gets one line of output.
 *
 *     search OLD NEW SEED OVERLAP NULLS OVERRUNS ANY_SIZES ANY_STATE BOUND, and for each callee MAY_READ MAY_CHANGE
 *         "alike COUNT", with the number of worlds that counted, or "unlike WHY"
 *     replay OLD NEW WHEN COUNT, and so many of NAME VALUE
 *         "unlike", or "alike 0 WHY"
 */
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "version.h"

#include "world.h"

#include "memory.h"

#include "inputs.h"

#include "outcome.h"

#include "outside.h"

enum { WORLDS = 600, COMPLETIONS = 48, LONGEST = 6, ITERATIONS = 40, WITNESS_ITERATIONS = 70000 };
enum when { ANY_TIME, AT_START_UP, ON_SECOND_CALL };

static const struct version *pair[2];
static int initial[2][GLOBALS];

static long number(void) {
    long value;
    if (scanf("%ld", &value) != 1) abort();
    return value;
}

static void call_function(int side) {
    struct arguments arguments;
    bool sees_escaped = true;
    for (int i = 0; i < CALLEES; i++) sees_escaped &= world.is_witness || world.may_read[i] & OTHER_MEMORY;
    set_globals(initial[side]);
    set_arguments(&arguments);
    for (calls_made = 0; calls_made < world.calls; calls_made++) {
        if (!calls_made || world.numbers_each_call_anew) memset(answers, 0, sizeof answers);
        int result = running->call(&arguments);
        see_port_write();
        see_return(result, sees_escaped);
    }
}

/* The new version gets far more room, so that it runs out only by doing something else. */
static enum end run(int side, long bound) {
    running = pair[side];
    outcome = side ? &after : &before;
    outcome->count = object_count = alias_count = iterations = 0;
    outcome->leaks = false;
    outcome->most = side ? MOST_SIGHTS : MOST_SIGHTS / 4;
    most_iterations = bound;
    kept_callback = NULL, written_port = NULL;
    switch (_setjmp(run_end)) {
    case RETURNED: call_function(side); outcome->end = RETURNED; break;
    case FAULTED: outcome->end = FAULTED; break;
    case USED_NULL: outcome->end = USED_NULL; break;
    case OVERRAN_INPUT: outcome->end = OVERRAN_INPUT; break;
    default: outcome->end = RAN_ON;
    }
    outcome->fault_kind = fault_kind;
    for (int i = 0; i < GLOBALS; i++)
        if (running->globals[i]) *running->globals[i] = initial[side][i];
    return outcome->end;
}

static void explain(long bound) {
    has_text = true;
    run(0, bound), run(1, 20 * bound);
    compare(true);
    printf(", in %d call(s)%s%s with", world.calls, world.is_start_up ? " from start-up" : "",
           world.has_escaped_inputs ? ", the inputs having escaped earlier," : "");
    prints_inputs = true;
    run(0, bound);
    has_text = prints_inputs = false;
}

static void search(void) {
    long seed = number(), overlap = number(), nulls = number(), overruns = number(), any_sizes = number();
    long any_state = number(), bound = number(), counted = 0;
    struct world allowed = {.longest = bound && bound < LONGEST ? bound : LONGEST};
    for (int i = 0; i < CALLEES; i++) allowed.may_read[i] = number(), allowed.may_change[i] = number();
    for (int i = 0; i < WORLDS; i++) {
        struct name dice = {.key = 1};
        world = allowed;
        world.seed = mix(seed, i);
        world.is_start_up = !any_state || !roll(&dice, 1, 4);
        world.has_overlap = overlap && roll(&dice, 2, 2);
        world.has_any_sizes = any_sizes && roll(&dice, 3, 2);
        world.has_escaped_inputs = roll(&dice, 4, 2);
        world.calls_write = roll(&dice, 5, 4);
        world.calls_call_back = roll(&dice, 6, 2);
        world.calls = bound || roll(&dice, 7, 4) ? 1 : 2;
        if (run(0, bound ? bound : ITERATIONS) != RETURNED) continue;
        enum end end = run(1, bound ? bound : 20 * ITERATIONS);
        if ((end == USED_NULL && !nulls) || (end == OVERRAN_INPUT && !overruns) || (end == RAN_ON && bound)) continue;
        counted++;
        if (compare(false) == UNLIKE) {
            printf("unlike ");
            return explain(ITERATIONS);
        }
    }
    printf("alike %ld", counted);
}

/* A witness leaves out what does not decide its path, so several ways to fill that in are tried. Calls keep to their
   arguments' objects and their callbacks. */
static void replay(void) {
    enum when when = number();
    bool old_returns = false, is_unlike = false;
    const char *old_fault = "";
    given_count = number();
    for (int i = 0; i < given_count; i++) {
        if (i == MOST_GIVEN || scanf("%383s %383s", given[i].name, given[i].value) != 2) abort();
        given[i].is_used = false;
    }
    has_text = true;
    for (int i = 0; i < COMPLETIONS && !is_unlike; i++) {
        struct name dice = {.key = 1};
        world = (struct world){.seed = mix(0, i), .is_witness = true, .is_all_zero = i < 16, .longest = LONGEST};
        world.is_start_up = when != ANY_TIME || i & 8;
        world.calls = when == ON_SECOND_CALL ? 2 : 1;
        world.calls_write = i & 1, world.has_any_sizes = i & 2, world.calls_call_back = i & 4;
        world.numbers_each_call_anew = roll(&dice, 1, 2);
        world.may_read[EACH] = world.may_change[EACH] = 1u << HITS;
        if (run(0, WITNESS_ITERATIONS) != RETURNED) {
            old_fault = fault_kind;
            continue;
        }
        old_returns = true;
        run(1, 4 * WITNESS_ITERATIONS);
        is_unlike = compare(false) != ALIKE;
    }
    if (is_unlike) printf("unlike");
    else if (old_returns) printf("alike 0 both versions do the same");
    else printf("alike 0 the old version %s", old_fault);
    for (int i = 0; i < given_count && !is_unlike; i++)
        if (!given[i].is_used) printf("; nothing took `%s`", given[i].name);
    has_text = false, given_count = 0;
}

int main(void) {
    char job[8];
    while (scanf("%7s", job) == 1) {
        for (int side = 0; side < 2; side++) {
            pair[side] = versions[number()];
            for (int i = 0; i < GLOBALS; i++) initial[side][i] = pair[side]->globals[i] ? *pair[side]->globals[i] : 0;
        }
        strcmp(job, "search") ? replay() : search();
        printf("\n");
        fflush(stdout);
    }
}
