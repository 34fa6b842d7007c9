#define PL_REQUIRE(condition) if (!pl_check(__LINE__, #condition, (condition))) return
#define PL_CHECK_BYTES(actual, expected, size) \
    pl_check(__LINE__, #actual " to start with " #expected, __builtin_memcmp(actual, expected, size) == 0)
#define PL_ALLOCATE(size) __builtin_calloc(1, size)
#define PL_FREE(block) __builtin_free((void *)(block))
#define PL_COUNT(array) (sizeof array / sizeof *array)
#define PL_FOR_EACH(row, rows) for (__typeof__(&*rows) row = rows; row < rows + PL_COUNT(rows); row++)

/* `pl_failing_malloc = PL_CALL(2)` makes the second call from now fail. */
#define PL_CALL(number) (1ULL << (number - 1))
#define PL_WRAP(name, parameters, arguments) \
    pl_value pl_failing_##name; \
    void *__real_##name parameters; \
    void *__wrap_##name parameters { \
        int pl_fails = pl_failing_##name & 1; \
        pl_failing_##name >>= 1; \
        return pl_fails ? pl_set_errno(ENOMEM), NULL : __real_##name arguments; \
    }

/* The calls to the outside that a test expects, in order. PL_ANSWER expects one for each result that it is given. */
#define PL_EXPECT(call) (void)(pl_record(__LINE__, #call), pl_fake_##call)
#define PL_ANSWER(call, ...) do { \
        __typeof__(pl_fake_##call) pl_all[] = {__VA_ARGS__}; \
        for (unsigned pl_at = 0; pl_at < PL_COUNT(pl_all); pl_at++) { \
            (void)(pl_record(__LINE__, #call), pl_fake_##call); \
            pl_keep(0, 0, &pl_all[pl_at], sizeof *pl_all); \
        } \
    } while (0)
#define PL_ANSWER_LINE(call, text) \
    (pl_record(__LINE__, #call), pl_fake_##call, pl_keep(1, 0, text, sizeof text), pl_last->returns_buffer = 1)
#define PL_ANY 0
#define PL_ANY_ORDER() (pl_is_unordered = 1)
#define PL_VERIFY() pl_verify()

/* More about the last of those: that it may come any number of times, and what it leaves behind an argument. */
#define PL_ANY_TIMES() (pl_last->is_query = 1)
#define PL_FILL(position, bytes) pl_keep(position, 0, bytes, sizeof bytes - 1)
#define PL_SET_AT(position, offset, type, value) pl_keep(position, offset, &(__typeof__(type)){value}, sizeof(type))
#define PL_SET(position, type, index, value) PL_SET_AT(position, index * (long)sizeof(type), type, value)
#define PL_SET_MEMBER(position, type, member, value) \
    PL_SET_AT(position, __builtin_offsetof(type, member), __typeof__(((type *)0)->member), value)
#define PL_SET_ERRNO(code) (pl_last->set_errno = pl_set_errno, pl_last->error = code)

/* The body of a fake. It is given where its result goes, and then its arguments. */
#define PL_PLAY(name, hook, ...) do { \
        pl_value pl_all[] = {__VA_ARGS__}; \
        pl_play(__LINE__, #name, (void (*)(void))pl_fake_##name, hook, pl_all, PL_COUNT(pl_all)); \
    } while (0)

PL_OWN struct pl_expected {
    const char *text;
    void (*fake)(void), (*set_errno)(int), *hook;
    int line, is_made, is_query, returns_buffer, error, first_output, outputs;
    pl_value values[17];
} pl_script[2048], *pl_last;
PL_OWN struct pl_output { long position, offset, size, start; } pl_outputs[8192];
PL_OWN char pl_bytes[1 << 18];
PL_OWN int pl_script_length, pl_outputs_used, pl_bytes_used, pl_is_recording, pl_is_unordered;
PL_OWN __builtin_va_list pl_targets;
PL_OWN void (*pl_end_device)(int pl_is_checked), (*pl_end_leaks)(int pl_on);

PL_OWN pl_value pl_bits(double pl_real) { return ((union { double real; pl_value bits; }){pl_real}).bits; }

PL_OWN void pl_forget(void) {
    for (int pl_at = 0; pl_at < pl_script_length; pl_at++)
        if (pl_script[pl_at].hook) __builtin_memset(pl_script[pl_at].hook, 0, sizeof pl_last->fake);
    pl_calls = pl_script_length = pl_outputs_used = pl_bytes_used = pl_is_unordered = 0;
    if (pl_end_device) pl_end_device(0);
    if (pl_end_leaks) pl_end_leaks(0);
}

PL_OWN void pl_verify(void) {
    struct pl_expected *pl_next = pl_script, *pl_end = pl_script + pl_script_length;
    while (pl_next < pl_end && (pl_next->is_made || pl_next->is_query)) pl_next++;
    if (pl_end_device) pl_end_device(1);
    pl_forget();
    if (pl_next < pl_end) PL_FAIL(pl_next->line, "expected the call %.400s", pl_next->text);
}

PL_OWN void pl_record(int pl_line, const char *pl_text) {
    if (pl_script_length == PL_COUNT(pl_script)) __builtin_abort();
    pl_last = &pl_script[pl_script_length++];
    *pl_last = (struct pl_expected){.text = pl_text, .line = pl_line, .first_output = pl_outputs_used};
    pl_is_recording = 1;
}

PL_OWN void pl_keep(long pl_position, long pl_offset, const volatile void *pl_from, long pl_size) {
    if (pl_outputs_used == PL_COUNT(pl_outputs) || pl_bytes_used + pl_size > (long)sizeof pl_bytes) __builtin_abort();
    pl_outputs[pl_outputs_used++] = (struct pl_output){pl_position, pl_offset, pl_size, pl_bytes_used};
    __builtin_memcpy(pl_bytes + pl_bytes_used, (const void *)pl_from, pl_size);
    pl_bytes_used += pl_size;
    pl_last->outputs++;
}

/* An argument that is written as a string is compared as one, and PL_ANY not at all. */
PL_OWN int pl_suits(const struct pl_expected *pl_call, int pl_position, pl_value pl_got) {
    int pl_depth = 0, pl_at = 1, pl_quote = 0;
    pl_value pl_want = pl_call->values[pl_position];
    for (const char *pl_next = pl_call->text; *pl_next && pl_at <= pl_position; pl_next++) {
        if (pl_quote && *pl_next == '\\') pl_next++;
        else if (pl_quote) pl_quote = *pl_next == pl_quote ? 0 : pl_quote;
        else if (pl_at == pl_position && !__builtin_strncmp(pl_next, "PL_ANY", 6)) return 1;
        else if (pl_at == pl_position && *pl_next == '"')
            return pl_got && !__builtin_strcmp((const char *)pl_got, (const char *)pl_want);
        else if (*pl_next == '"' || *pl_next == '\'') pl_quote = *pl_next;
        else if (*pl_next == '(' || *pl_next == ')') pl_depth += *pl_next == '(' ? 1 : -1;
        else pl_at += *pl_next == ',' && pl_depth == 1;
    }
    return pl_got == pl_want;
}

/* The position of the first argument that is not as expected, or 0. */
PL_OWN int pl_misfit(const struct pl_expected *pl_call, const pl_value *pl_values, int pl_count) {
    for (int pl_at = 1; pl_at < pl_count; pl_at++)
        if (!pl_suits(pl_call, pl_at, pl_values[pl_at])) return pl_at;
    return 0;
}

PL_OWN struct pl_expected *pl_due(void (*pl_fake)(void), const pl_value *pl_values, int pl_count) {
    int pl_is_first = 1;
    for (struct pl_expected *pl_next = pl_script; pl_next < pl_script + pl_script_length; pl_next++) {
        int pl_is_its = pl_next->fake == pl_fake, pl_is_open = !pl_next->is_query && !pl_next->is_made;
        if (pl_is_its && pl_next->is_query && !pl_misfit(pl_next, pl_values, pl_count)) return pl_next;
        if (pl_is_its && pl_is_open && (pl_is_first || pl_is_unordered)) return pl_next;
        pl_is_first &= !pl_is_open;
    }
    return NULL;
}

/* What the argument at a position points to. Those past the named ones are in `pl_targets`. */
PL_OWN char *pl_target_of(const pl_value *pl_values, int pl_count, long pl_position) {
    if (pl_position < pl_count) return (char *)pl_values[pl_position];
    __builtin_va_list pl_rest;
    __builtin_va_copy(pl_rest, pl_targets);
    char *pl_target = NULL;
    for (; pl_position >= pl_count; pl_position--) pl_target = __builtin_va_arg(pl_rest, char *);
    __builtin_va_end(pl_rest);
    return pl_target;
}

PL_OWN void pl_play(int pl_line, const char *pl_name, void (*pl_fake)(void), void *pl_hook, pl_value *pl_values,
        int pl_count) {
    if (pl_is_recording) {
        pl_is_recording = 0, pl_last->fake = pl_fake, pl_last->hook = pl_hook;
        __builtin_memcpy(pl_last->values, pl_values, pl_count * sizeof *pl_values);
        if (pl_hook) __builtin_memcpy(pl_hook, &pl_fake, sizeof pl_fake);
        return;
    }
    struct pl_expected *pl_call = pl_due(pl_fake, pl_values, pl_count);
    int pl_wrong = pl_call ? pl_misfit(pl_call, pl_values, pl_count) : 0;
    if (!pl_call) PL_FAIL(pl_last ? pl_last->line : pl_line, "unexpected call to %s", pl_name);
    if (pl_wrong) PL_FAIL(pl_call->line, "argument %d is not as in %.400s", pl_wrong, pl_call->text);
    if (!pl_call) return;
    pl_call->is_made = 1;
    for (int pl_at = 0; pl_at < pl_call->outputs; pl_at++) {
        struct pl_output pl_one = pl_outputs[pl_call->first_output + pl_at];
        char *pl_to = pl_target_of(pl_values, pl_count, pl_one.position) + pl_one.offset;
        __builtin_memcpy(pl_to, pl_bytes + pl_one.start, pl_one.size);
    }
    if (pl_call->returns_buffer) *(char **)pl_values[0] = (char *)pl_values[1];
    if (pl_call->set_errno) pl_call->set_errno(pl_call->error);
}
