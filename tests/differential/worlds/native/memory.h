/* Objects, and the checks on each access. The compiler's sanitizers call the hooks here in place of their own. */

enum end { RETURNED, FAULTED, USED_NULL, OVERRAN_INPUT, RAN_ON };
enum shape { NODE, PAIR, INTS, BYTES };
enum origin { INPUT, GLOBAL, HEAP, LOCAL, CONSTANT };
enum access { NO_ACCESS, READS, CHANGES };
enum type { INT, BYTE, FLOAT, POINTER };
/* No index in a program leaves its object's slot. */
enum { SLOTS = 200, SLOT_SIZE = (1 << 17) + 192, MARGIN = 1024, LARGEST_BLOCK = 4 };

static struct object {
    struct name name;
    char *base;
    size_t size;
    enum shape shape;
    enum origin origin;
    enum access escaped;
    int global;
    /* A bit for each byte of a block from `malloc`. */
    unsigned unset;
    bool is_dead, is_written, is_held;
} slots[SLOTS];

/* By key, so that the order does not depend on which was made first. */
static struct object *objects[SLOTS];
static int object_count;
static _Alignas(16) char arena[SLOTS][SLOT_SIZE];

static const struct version *running;
static jmp_buf run_end;
static const char *fault_kind;
static long iterations, most_iterations;

static _Noreturn void stop(enum end end, const char *kind) {
    fault_kind = kind;
    _longjmp(run_end, end);
}

void count_iteration(void) {
    if (++iterations > most_iterations) stop(RAN_ON, "does not end");
}

/* With no `base`, it gets zeroed memory of its own. */
static struct object *create(const struct name *name, enum shape shape, enum origin origin, size_t size, void *base) {
    if (object_count == SLOTS) stop(RAN_ON, "has too many objects");
    struct object *object = &slots[object_count];
    base = base ? base : memset(arena[object_count] + MARGIN, 0, size);
    *object = (struct object){.name = *name, .base = base, .size = size, .shape = shape, .origin = origin};
    int at = object_count++;
    for (; at && objects[at - 1]->name.key > name->key; at--) objects[at] = objects[at - 1];
    return objects[at] = object;
}

static struct object *object_at(const void *address) {
    size_t slot = ((uintptr_t)address - (uintptr_t)arena) / SLOT_SIZE;
    if (slot < SLOTS) return &slots[slot];
    for (struct object *it = slots; it < slots + object_count; it++)
        if (!it->is_dead && (uintptr_t)address - (uintptr_t)it->base < it->size) return it;
    return NULL;
}

/* A number or a pointer in an object. */
struct leaf {
    char *address;
    enum type type;
    const char *member;
};

static int leaf_count(const struct object *object) {
    return (int[]){NODE_LEAVES, PAIR_LEAVES, object->size / sizeof(int), object->size}[object->shape];
}

enum { FIRST_OF_PAIR = 2, NEXT = 7 };

static struct leaf leaf_of(const struct object *object, int index) {
    static const char *const members[] = {".v", ".tag", ".in.lo", ".in.hi", ".slot[0]", ".slot[1]", ".w", ".next"};
    static const enum type types[] = {INT, BYTE, INT, INT, INT, INT, FLOAT, POINTER};
    switch (object->shape) {
    case NODE: return (struct leaf){object->base + running->node[index], types[index], members[index]};
    case PAIR: return (struct leaf){object->base + running->pair[index], INT, index ? ".hi" : ".lo"};
    case INTS: return (struct leaf){object->base + index * sizeof(int), INT, NULL};
    default: return (struct leaf){object->base + index, BYTE, NULL};
    }
}

/* As seen through a pointer of this name: `p[0].v`, `buf[2]`. */
static void name_leaf(struct name *name, const struct name *pointer, const struct object *object, int index) {
    const char *member = leaf_of(object, index).member;
    struct name element;
    if (object->origin == GLOBAL && pointer == &object->name) *name = *pointer;
    else extend(member ? &element : name, pointer, "[%d]", member ? 0 : index);
    if (member) extend(name, &element, member, 0);
}

static struct object *successor(const struct object *object) {
    void *next = object->shape == NODE && !object->is_dead ? *(void **)leaf_of(object, NEXT).address : NULL;
    return next ? object_at(next) : NULL;
}

static unsigned byte_mask(const struct object *object, const void *address, size_t size) {
    return object->unset ? ((1u << size) - 1) << ((const char *)address - object->base) : 0;
}

static void check(const void *address, size_t size, enum access access) {
    if ((uintptr_t)address + MARGIN < 1 << 17) stop(USED_NULL, "uses a null pointer");
    struct object *object = object_at(address);
    if (!object) return;
    size_t offset = (const char *)address - object->base;
    if (object->is_dead) stop(FAULTED, "uses freed memory");
    if (offset > object->size || size > object->size - offset)
        stop(object->origin == INPUT ? OVERRAN_INPUT : FAULTED, "goes out of bounds");
    if (access == READS && object->unset & byte_mask(object, address, size)) stop(FAULTED, "reads an unset value");
    if (access == CHANGES) object->is_written = true, object->unset &= ~byte_mask(object, address, size);
}

void checked_free(void *address) {
    struct object *object = address ? object_at(address) : NULL;
    if (address && (!object || object->is_dead || object->base != address)) stop(FAULTED, "frees wrongly");
    if (object) object->is_dead = true;
}

void checked_memset(void *to, int byte, size_t size) {
    check(to, size, CHANGES);
    memset(to, byte, size);
}

void checked_memmove(void *to, const void *from, size_t size) {
    check(from, size, READS);
    check(to, size, CHANGES);
    memmove(to, from, size);
}

void checked_memcpy(void *to, const void *from, size_t size) {
    if ((size_t)labs((char *)to - (const char *)from) < size) stop(FAULTED, "copies onto the source");
    checked_memmove(to, from, size);
}

#define ACCESS_HOOKS(size) \
    void __tsan_read##size(void *address) { check(address, size, READS); } \
    void __tsan_write##size(void *address) { check(address, size, CHANGES); }
ACCESS_HOOKS(1) ACCESS_HOOKS(2) ACCESS_HOOKS(4) ACCESS_HOOKS(8)
void __tsan_init(void) {}
/* Later versions of Clang initialize locals through these. */
void *__tsan_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }
void *__tsan_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }

#define FAULT_HOOK(kind) \
    void __ubsan_handle_##kind##_minimal(void) { stop(FAULTED, "has " #kind); }
FAULT_HOOK(add_overflow) FAULT_HOOK(sub_overflow) FAULT_HOOK(mul_overflow) FAULT_HOOK(negate_overflow)
FAULT_HOOK(divrem_overflow) FAULT_HOOK(shift_out_of_bounds) FAULT_HOOK(out_of_bounds)
