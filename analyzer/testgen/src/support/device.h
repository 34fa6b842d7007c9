/* Registers at fixed addresses. Each lies in a protected page here, so that every access traps and can be played. */
#if defined(PL_USES_REGISTERS) && !defined(PL_HAS_REGISTERS)
#define PL_HAS_REGISTERS
#define PL_ACCESSES(is_write, bits, address, ...) do { \
        long long pl_all[] = {__VA_ARGS__}; \
        if (!pl_map(address)) return; \
        for (unsigned pl_at = 0; pl_at < PL_COUNT(pl_all); pl_at++) \
            pl_accesses[pl_access_count++] = (struct pl_access){__LINE__, is_write, bits / 8, 0, address, pl_all[pl_at]}; \
    } while (0)
/* What the reads of one register give, in turn. */
#define PL_READS(bits, address, ...) PL_ACCESSES(0, bits, address, __VA_ARGS__)
/* What has to be written. The order counts across registers. */
#define PL_WRITES(bits, address, ...) PL_ACCESSES(1, bits, address, __VA_ARGS__)

PL_OWN struct pl_access { int line, is_write, size, is_made; pl_value address, value; } pl_accesses[2048];
PL_OWN int pl_access_count;

#if defined(__x86_64__) && defined(__linux__)
enum { PL_PAGE = 4096, PL_TRAP = 5, PL_SEGV = 11, PL_RIP = 21, PL_FLAGS = 22, PL_ERROR = 24, PL_STEP = 256 };
PL_OWN struct pl_action { void (*handler)(int, pl_value *, pl_value *); pl_value mask[16], flags, rest; } pl_saved[2];
PL_OWN pl_value pl_touched, pl_stray;
PL_OWN int pl_is_writing, pl_strays;
extern void *pl_mmap(pl_value, pl_value, int, int, int, long) PL_SYMBOL(mmap);
extern int pl_munmap(pl_value, pl_value) PL_SYMBOL(munmap);
extern int pl_mprotect(pl_value, pl_value, int) PL_SYMBOL(mprotect);
extern int pl_sigaction(int, const struct pl_action *, struct pl_action *) PL_SYMBOL(sigaction);

PL_OWN int pl_is_mapped(pl_value pl_address) {
    for (int pl_at = 0; pl_at < pl_access_count; pl_at++)
        if (pl_accesses[pl_at].address / PL_PAGE == pl_address / PL_PAGE) return 1;
    return 0;
}

/* The next read of the register that is touched, or the next write of any. */
PL_OWN struct pl_access *pl_next_access(int pl_is_write) {
    for (struct pl_access *pl_next = pl_accesses; pl_next < pl_accesses + pl_access_count; pl_next++)
        if (!pl_next->is_made && pl_next->is_write == pl_is_write && (pl_is_write || pl_next->address == pl_touched))
            return pl_next;
    return NULL;
}

PL_OWN void pl_note_stray(void) {
    if (!pl_strays++) pl_stray = pl_touched;
    if (pl_strays > 10000) __builtin_abort();
}

/* An instruction that writes also reads, unless it is a move. */
PL_OWN int pl_is_move(const unsigned char *pl_code) {
    while (*pl_code == 0x66 || *pl_code == 0x67 || *pl_code >> 4 == 4) pl_code++;
    return *pl_code / 2 == 0x88 / 2 || *pl_code / 2 == 0xc6 / 2 || *pl_code / 2 == 0xa2 / 2 || *pl_code == 0x0f;
}

PL_OWN void pl_before_access(int pl_signal, pl_value *pl_info, pl_value *pl_context) {
    pl_touched = pl_info[2], pl_is_writing = pl_context[PL_ERROR] & 2;
    if (!pl_is_mapped(pl_touched)) return (void)pl_sigaction(pl_signal, &pl_saved[0], NULL);
    pl_mprotect(pl_touched / PL_PAGE * PL_PAGE, PL_PAGE, 3);
    pl_context[PL_FLAGS] |= PL_STEP;
    if (pl_is_writing && pl_is_move((const unsigned char *)pl_context[PL_RIP])) return;
    struct pl_access *pl_read = pl_next_access(0);
    if (!pl_read) return pl_note_stray();
    __builtin_memcpy((void *)pl_touched, &pl_read->value, pl_read->size);
    pl_read->is_made = 1;
}

PL_OWN void pl_after_access(int pl_signal, pl_value *pl_info, pl_value *pl_context) {
    struct pl_access *pl_write = pl_is_writing ? pl_next_access(1) : NULL;
    if (pl_write && pl_write->address == pl_touched)
        pl_write->is_made = !__builtin_memcmp((void *)pl_touched, &pl_write->value, pl_write->size);
    if (pl_is_writing && !(pl_write && pl_write->is_made)) pl_note_stray();
    pl_mprotect(pl_touched / PL_PAGE * PL_PAGE, PL_PAGE, 0);
    pl_context[PL_FLAGS] &= ~(pl_value)PL_STEP;
    (void)pl_signal, (void)pl_info;
}

PL_OWN void pl_unmap(int pl_is_checked) {
    struct pl_access *pl_missed = NULL;
    while (pl_access_count > 0) {
        struct pl_access *pl_one = &pl_accesses[--pl_access_count];
        pl_munmap(pl_one->address / PL_PAGE * PL_PAGE, PL_PAGE);
        if (!pl_one->is_made) pl_missed = pl_one;
    }
    pl_sigaction(PL_SEGV, &pl_saved[0], NULL), pl_sigaction(PL_TRAP, &pl_saved[1], NULL);
    pl_end_device = NULL;
    if (pl_is_checked && pl_missed)
        PL_FAIL(pl_missed->line, "expected %s of %#llx at %#llx", pl_missed->is_write ? "a write" : "a read",
            pl_missed->value, pl_missed->address);
    else if (pl_is_checked && pl_strays) PL_FAIL(pl_accesses[0].line, "unexpected access at %#llx", pl_stray);
}

PL_OWN int pl_map(pl_value pl_address) {
    /* Private, anonymous, and at that very place if it is free. */
    pl_value pl_page = pl_address / PL_PAGE * PL_PAGE;
    if (!pl_is_mapped(pl_address) && pl_mmap(pl_page, PL_PAGE, 0, 0x100022, -1, 0) != (void *)pl_page)
        return __builtin_printf("skipped: %#llx is taken, as by a sanitizer\n", pl_address), pl_forget(), 0;
    if (pl_end_device) return 1;
    pl_sigaction(PL_SEGV, &(struct pl_action){.handler = pl_before_access, .flags = 4}, &pl_saved[0]);
    pl_sigaction(PL_TRAP, &(struct pl_action){.handler = pl_after_access, .flags = 4}, &pl_saved[1]);
    pl_end_device = pl_unmap, pl_strays = 0;
    return 1;
}
#else
PL_OWN int pl_map(pl_value pl_address) {
    return __builtin_printf("skipped: a register at %#llx needs Linux on x86-64\n", pl_address), pl_forget(), 0;
}
#endif
#endif
