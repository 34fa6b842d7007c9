/* All that a run lets the caller and the outside observe, and the comparison of two runs. */

enum weight {
    FIRM,
    /* Whether it is behavior depends on what the judge cannot see. It can bear out a witness, and refutes no proof. */
    DOUBTFUL,
    UNSET,
    /* A global that still has its initial value, which only a call that reads it can show. */
    UNTOUCHED,
    /* Past the end of a block. */
    ABSENT,
};
enum likeness { ALIKE, PERHAPS_UNLIKE, UNLIKE };
enum { MOST_SIGHTS = 1 << 16, BYTES_ONE_BY_ONE = 24 };

static struct outcome {
    struct sight {
        uint64_t key, value;
        enum weight weight;
    } sights[MOST_SIGHTS];
    char labels[MOST_SIGHTS][48];
    int count, most;
    bool leaks;
    enum end end;
    const char *fault_kind;
} before, after, *outcome;

static const char *occasion;

static void see(const struct name *name, uint64_t value, enum weight weight) {
    if (outcome->count == outcome->most) stop(RAN_ON, "shows too much");
    if (has_text) snprintf(outcome->labels[outcome->count], 48, "%.30s at %.12s", name->text, occasion);
    outcome->sights[outcome->count++] = (struct sight){name->key, value, weight};
}

/* The same in both versions, though their layouts may differ. */
static uint64_t pointer_value(const void *address) {
    const struct object *object = address ? object_at(address) : NULL;
    return object ? object->name.key : 0;
}

static uint64_t value_of(struct leaf leaf) {
    if (leaf.type == POINTER) return pointer_value(*(void **)leaf.address);
    if (leaf.type == BYTE) return *(unsigned char *)leaf.address;
    if (leaf.type == FLOAT && isnan(*(float *)leaf.address)) return UINT64_MAX;
    return *(int *)leaf.address;
}

static void see_leaves(const struct object *object, int first, int end) {
    bool is_block = object->origin == HEAP && object->shape == INTS;
    uint64_t rest = 0;
    for (int i = first; i < (is_block ? LARGEST_BLOCK : end); i++) {
        struct leaf leaf = leaf_of(object, i);
        struct name name;
        if (i >= BYTES_ONE_BY_ONE) {
            rest = mix(rest, value_of(leaf));
            continue;
        }
        name_leaf(&name, &object->name, object, i);
        if (object->is_dead) see(&name, 0, FIRM);
        else if (i >= end) see(&name, 0, ABSENT);
        else if (object->unset & byte_mask(object, leaf.address, 1)) see(&name, 0, UNSET);
        else if (object->origin != GLOBAL) see(&name, value_of(leaf), FIRM);
        else see(&name, value_of(leaf), !object->is_written ? UNTOUCHED : object->global == HITS ? DOUBTFUL : FIRM);
    }
    if (end > BYTES_ONE_BY_ONE) see(&object->name, rest, FIRM);
}

static void see_object(const struct object *object) {
    struct name name;
    extend(&name, &object->name, " is freed", 0);
    see(&name, object->is_dead, FIRM);
    see_leaves(object, 0, leaf_count(object));
}

static void see_return(int result, bool sees_escaped) {
    struct name name = root("result");
    occasion = "return";
    see(&name, result, FIRM);
    for (struct object *it = slots; it < slots + object_count; it++) it->is_held = false;
    for (struct object *it = slots; it < slots + object_count; it++)
        if (it->origin == INPUT || it->origin == GLOBAL || (it->origin == HEAP && it->escaped && sees_escaped))
            for (struct object *held = it; held && !held->is_held; held = successor(held)) held->is_held = true;
    for (int i = 0; i < object_count; i++) {
        struct object *it = objects[i];
        if (it->is_held) see_object(it);
        if (it->origin == HEAP && !it->is_held && !it->is_dead && !it->escaped) outcome->leaks = true;
        if (it->origin == LOCAL) it->is_dead = true, it->escaped = NO_ACCESS;
    }
}

static enum likeness compare_sights(struct sight old, struct sight new) {
    if (old.key != new.key) return UNLIKE;
    if (old.weight == ABSENT || (old.weight == UNTOUCHED && new.weight == UNTOUCHED)) return ALIKE;
    if (new.weight == ABSENT) return UNLIKE;
    if (old.weight == UNSET || new.weight == UNSET) return old.weight == new.weight ? ALIKE : PERHAPS_UNLIKE;
    if (old.value == new.value) return ALIKE;
    return old.weight == DOUBTFUL || new.weight == DOUBTFUL ? PERHAPS_UNLIKE : UNLIKE;
}

/* The old version has returned. */
static enum likeness compare(bool explains) {
    enum likeness worst = ALIKE;
    if (after.end != RETURNED) {
        if (explains) printf("the new version %s", after.fault_kind);
        return UNLIKE;
    }
    if (after.leaks && !before.leaks && explains) printf("the new version leaks");
    /* To mend a leak is a fix, whatever else it takes. */
    if (after.leaks != before.leaks) return after.leaks ? UNLIKE : PERHAPS_UNLIKE;
    for (int i = 0; i < before.count && i < after.count; i++) {
        struct sight old = before.sights[i], new = after.sights[i];
        enum likeness likeness = compare_sights(old, new);
        if (likeness == UNLIKE && explains)
            printf("%s was %lld, now %s is %lld", before.labels[i], (long long)old.value, after.labels[i], (long long)new.value);
        if (likeness == UNLIKE) return UNLIKE;
        if (likeness > worst) worst = likeness;
    }
    return before.count == after.count ? worst : UNLIKE;
}
