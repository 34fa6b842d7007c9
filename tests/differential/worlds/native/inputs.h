/* Builds the arguments and the memory behind them, as the world has them. */

enum { DEEPEST = 3, MOST_ALIASES = 64 };

/* Pointers that a witness gives as another's address. They are set once all objects are there. */
static struct alias {
    void **pointer;
    const char *target;
} aliases[MOST_ALIASES];
static int alias_count;

static void set_pointer(void **pointer, const struct name *name, enum shape shape, size_t size, int depth);

static void set_leaf(struct leaf leaf, const struct name *name, int depth) {
    switch (leaf.type) {
    case INT: *(int *)leaf.address = int_input(name); break;
    case BYTE: *leaf.address = (char)int_input(name); break;
    case FLOAT: *(float *)leaf.address = float_input(name); break;
    case POINTER: set_pointer((void **)leaf.address, name, NODE, running->node_size, depth + 1); break;
    }
}

static void set_pointer(void **pointer, const struct name *name, enum shape shape, size_t size, int depth) {
    const char *text = given_value(name);
    bool is_null = depth >= DEEPEST || (depth ? !roll(name, 3, 4) : !world.is_witness && !roll(name, 3, 12));
    if (is_given_below(name)) is_null = text && !strcmp(text, "NULL");
    *pointer = NULL;
    if (is_null) {
        if (prints_inputs) printf(" %s=NULL", name->text);
    } else if (text && strcmp(text, "non-NULL") && alias_count < MOST_ALIASES) {
        aliases[alias_count++] = (struct alias){pointer, text};
    } else {
        struct object *object = create(name, shape, INPUT, size, NULL);
        *pointer = object->base;
        for (int i = 0; i < leaf_count(object); i++) {
            struct name leaf;
            name_leaf(&leaf, name, object, i);
            set_leaf(leaf_of(object, i), &leaf, depth);
        }
    }
}

/* `target` is `&LEAF`, or `POINTER`, and then perhaps `+BYTES`. */
static void *address_of(const char *target) {
    size_t length = strcspn(target, "+");
    long offset = target[length] ? atol(target + length + 1) : 0;
    for (struct object *it = slots; it < slots + object_count; it++) {
        if (strlen(it->name.text) == length && !strncmp(it->name.text, target, length)) return it->base + offset;
        for (int i = 0; *target == '&' && i < leaf_count(it); i++) {
            struct name leaf;
            name_leaf(&leaf, &it->name, it, i);
            if (strlen(leaf.text) == length - 1 && !strncmp(leaf.text, target + 1, length - 1))
                return leaf_of(it, i).address + offset;
        }
    }
    stop(FAULTED, "is given a pointer to nothing that the judge knows");
}

static void resolve_aliases(void) {
    for (int i = 0; i < alias_count; i++) *aliases[i].pointer = address_of(aliases[i].target);
    alias_count = 0;
}

static struct name root(const char *text) {
    struct name name;
    extend(&name, &no_name, text, 0);
    return name;
}

static void point(void **pointer, const char *name, void *target, const char *description) {
    *pointer = target;
    if (prints_inputs) printf(" %s=(%s)", name, description);
}

/* Only as strict aliasing allows: a pointer leads to its own type, or is to bytes. */
static void overlap(struct arguments *in) {
    struct name dice = root("overlap");
    struct object *p = in->p ? object_at(in->p) : NULL, *second = p ? successor(p) : NULL;
    if (p && roll(&dice, 1, 2)) point(&in->q, "q", p->base, "p");
    else if (second && roll(&dice, 2, 2)) point(&in->q, "q", second->base, "p->next");
    if (p && !roll(&dice, 3, 6)) point((void **)leaf_of(p, NEXT).address, "p->next", p->base, "p");
    for (int i = 0; i < 2; i++) {
        void **pointer = i ? &in->k : &in->out;
        const char *name = i ? "k" : "out";
        unsigned kind = roll(&dice, 4 + i, 6);
        struct leaf leaf = p ? leaf_of(p, roll(&dice, 6 + i, NODE_LEAVES - 2)) : (struct leaf){.type = BYTE};
        if (kind < 2 && leaf.type == INT) point(pointer, name, leaf.address, leaf.member);
        if (kind == 2 && running->globals[MODE] && !world.is_start_up)
            point(pointer, name, running->globals[MODE], "&mode");
        if (kind == 3 && i) point(pointer, name, in->out, "out");
    }
    unsigned kind = roll(&dice, 8, 6);
    if (kind < 2 && in->buf) point(&in->src, "src", (char *)in->buf + kind, kind ? "buf+1" : "buf");
    if (kind == 2 && in->src) point(&in->buf, "buf", (char *)in->src + 1, "src+1");
    if (kind == 3 && in->out && object_at(in->out)->shape == INTS && in->out != running->globals[MODE])
        point(&in->buf, "buf", in->out, "out");
}

static size_t buffer_size(const struct name *name, unsigned len) {
    size_t size = !world.has_any_sizes ? len : roll(name, 4, 2) ? len + 16 : roll(name, 5, len + 4);
    if (prints_inputs) printf(" sizeof(%s)=%zu", name->text, size);
    return size;
}

/* `hits` is private, so it has its initial value unless a witness says otherwise. */
static void set_globals(const int initial[GLOBALS]) {
    static const char *const names[GLOBALS] = {"mode", "level", "hits"};
    for (int i = 0; i < GLOBALS; i++) {
        if (!running->globals[i]) continue;
        struct name name = root(names[i]);
        struct object *object = create(&name, INTS, GLOBAL, sizeof(int), running->globals[i]);
        object->global = i;
        object->is_written = given_value(&name) || (i != HITS && !world.is_start_up);
        *running->globals[i] = object->is_written ? int_input(&name) : initial[i];
    }
    struct name name = root("table");
    if (running->table) create(&name, BYTES, CONSTANT, TABLE_SIZE, (void *)running->table);
}

static void set_arguments(struct arguments *in) {
    struct name name;
    in->a = int_input((name = root("a"), &name));
    in->b = int_input((name = root("b"), &name));
    in->u = int_input((name = root("u"), &name));
    in->x = float_input((name = root("x"), &name));
    name = root("len");
    in->len = given_value(&name) ? (unsigned)int_input(&name) : roll(&name, 1, world.longest + 1);
    if (prints_inputs) printf(" len=%d", in->len);
    set_pointer(&in->p, (name = root("p"), &name), NODE, running->node_size, 0);
    set_pointer(&in->q, (name = root("q"), &name), NODE, running->node_size, 0);
    set_pointer(&in->out, (name = root("out"), &name), INTS, sizeof(int), 0);
    set_pointer(&in->k, (name = root("k"), &name), INTS, sizeof(int), 0);
    name = root("buf");
    set_pointer(&in->buf, &name, BYTES, buffer_size(&name, in->len), 0);
    name = root("src");
    set_pointer(&in->src, &name, BYTES, buffer_size(&name, in->len), 0);
    resolve_aliases();
    if (world.has_overlap) overlap(in);
    for (struct object *it = slots; it < slots + object_count; it++)
        if (it->origin == INPUT && world.has_escaped_inputs) it->escaped = CHANGES;
}
