/* The outside: functions that read and change what they can reach, an allocator that fails, and a device. */

static int answers[SOURCES], calls_made;
static void (*kept_callback)(void);
static volatile int *written_port;

static struct name next_answer(enum callee source) {
    struct name first = root(source_names[source]), name = first;
    if (++answers[source] > 1) extend(&name, &first, "#%d", answers[source]);
    return name;
}

/* The hook runs before the store, so the value is there only by the next event. */
static void see_port_write(void) {
    struct name name = root("write to port");
    if (written_port) see(&name, *written_port, FIRM);
    written_port = NULL;
}

static struct name event(enum callee source, uint64_t argument) {
    struct name kind = root(source_names[source]);
    see_port_write();
    occasion = source_names[source];
    see(&kind, argument, FIRM);
    return next_answer(source);
}

void __tsan_volatile_write4(void *address) {
    see_port_write();
    written_port = address;
    /* `port` names the value on entry, so a read after a write is `port#2` at the earliest. */
    if (!answers[PORT]) answers[PORT] = 1;
}

void __tsan_volatile_read4(void *address) {
    struct name name = event(PORT, 0);
    *(int *)address = int_input(&name);
}

static void *allocate(enum callee source, enum shape shape, size_t size) {
    struct name name = next_answer(source), block;
    const char *text = given_value(&name);
    if (text ? !strcmp(text, "NULL") : !world.is_witness && !roll(&name, 1, 16)) return NULL;
    extend(&block, &name, " of call %d", calls_made);
    struct object *object = create(&block, shape, HEAP, size, NULL);
    object->unset = source == MALLOC ? (1u << size) - 1 : 0;
    return object->base;
}

void *checked_malloc(size_t size) { return allocate(MALLOC, INTS, size); }
void *checked_calloc(size_t count, size_t size) { return allocate(CALLOC, NODE, count * size); }

enum extent { ONLY_AS_GIVEN, HERE_AND_THERE, ALL_OF_IT };

/* `view` is the object, or the part of it that a pointer of this name leads to. */
static void change(struct object *object, const struct object *view, const struct name *pointer, enum extent extent) {
    for (int i = 0; i < leaf_count(view) && !object->is_dead; i++) {
        struct leaf leaf = leaf_of(view, i);
        struct name name;
        name_leaf(&name, pointer, view, i);
        bool is_picked = world.is_all_zero || !roll(&name, 6, leaf.type == POINTER ? 6 : 2);
        is_picked = extent == ALL_OF_IT || (extent == HERE_AND_THERE && world.calls_write && is_picked);
        if (!is_picked && !is_given_below(&name)) continue;
        check(leaf.address, leaf.type == INT ? sizeof(int) : 1, CHANGES);
        set_leaf(leaf, &name, DEEPEST - 2);
    }
}

/* As a witness names it: `fetch().p[0].v`. */
static void change_whole(struct object *object, const struct name *call, enum extent extent) {
    struct name through = {.key = mix(call->key, object->name.key)};
    if (has_text) snprintf(through.text, NAME_SIZE, "%.40s.%.300s", call->text, object->name.text);
    change(object, object, &through, extent);
}

static bool is_beyond_arguments(const struct object *object, unsigned allowed, enum access access) {
    if (object->origin != GLOBAL) return allowed & OTHER_MEMORY && object->escaped >= access;
    return object->global != HITS && allowed & 1u << object->global;
}

static void meddle(enum callee callee, const struct name *call) {
    struct object *reached[SLOTS];
    int count = object_count;
    memcpy(reached, objects, count * sizeof *reached);
    for (int i = 0; i < count && world.calls_write; i++)
        if (is_beyond_arguments(reached[i], world.may_change[callee], CHANGES))
            change_whole(reached[i], call, HERE_AND_THERE);
    bool may_call_back = (world.may_change[callee] & world.may_read[callee]) & 1u << HITS;
    if (kept_callback && world.calls_call_back && may_call_back && (callee == EACH || roll(call, 7, 2))) {
        if (prints_inputs) printf(" %s calls back", call->text);
        kept_callback();
    }
}

/* The object that an argument points into. A local becomes known when it is first passed. */
static struct object *passed(const void *address, enum shape shape, size_t size) {
    check(address, shape == BYTES ? 0 : 1, NO_ACCESS);
    struct object *object = object_at(address);
    struct name name, kind = root((const char *[]){"", "s", "t", "bytes"}[shape]);
    extend(&name, &kind, " of call %d", calls_made);
    return object ? object : create(&name, shape, LOCAL, size, (void *)address);
}

static struct name call(enum callee callee, uint64_t number, const void *address, enum shape shape, enum access access) {
    size_t size = (size_t[]){running->node_size, PAIR_LEAVES * sizeof(int), sizeof(int), TABLE_SIZE}[shape];
    struct object *object = access ? passed(address, shape, size) : NULL, view;
    bool reads_argument = world.is_witness || world.may_read[callee] & ITS_ARGUMENT;
    int first = 0;
    if (object) {
        view = *object;
        if (object->shape != shape && shape != BYTES) view.shape = shape, view.base = (char *)address, view.size = size;
        if (view.shape == PAIR && object->shape == NODE) first = FIRST_OF_PAIR;
        else while (view.shape != object->shape && leaf_of(object, first).address != address) first++;
        if (object->escaped < access && object->origin != CONSTANT) object->escaped = access;
        number = mix(mix(number, object->name.key), shape == BYTES ? (const char *)address - object->base : first);
    }
    struct name name = event(callee, number), argument;
    for (struct object *it = slots; it < slots + object_count; it++)
        for (struct object *next = it; it->escaped && (next = successor(next)) && next->escaped != CHANGES;)
            next->escaped = CHANGES;
    if (object && world.is_witness) see_object(object);
    else if (object && reads_argument) see_leaves(object, first, first + leaf_count(&view));
    for (int i = 0; i < object_count; i++)
        if (is_beyond_arguments(objects[i], world.may_read[callee], READS)) see_object(objects[i]);

    int known = object_count;
    meddle(callee, &name);
    extend(&argument, &name, ".arg1", 0);
    if (access == CHANGES) change(object, &view, &argument, reads_argument ? HERE_AND_THERE : ALL_OF_IT);
    if (access == CHANGES && world.is_witness) change_whole(object, &name, ONLY_AS_GIVEN);
    resolve_aliases();
    for (int i = known; i < object_count; i++) slots[i].escaped = CHANGES;
    return name;
}

int ask(int question) {
    struct name name = call(ASK, question, NULL, INTS, NO_ACCESS);
    return int_input(&name);
}

void tick(void) { call(TICK, 0, NULL, INTS, NO_ACCESS); }
void fill(void *pair) { call(FILL, 0, pair, PAIR, CHANGES); }
void touch(void *node) { call(TOUCH, 0, node, NODE, node ? CHANGES : NO_ACCESS); }
void look(const void *node) { call(LOOK, 0, node, NODE, node ? READS : NO_ACCESS); }
void fetch(int *number) { call(FETCH, 0, number, INTS, CHANGES); }
void emit(const unsigned char *bytes, unsigned count) { call(EMIT, count, bytes, BYTES, bytes ? READS : NO_ACCESS); }

void each(void (*callback)(void)) {
    kept_callback = callback;
    call(EACH, 0, NULL, INTS, NO_ACCESS);
}
