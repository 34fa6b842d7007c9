/* A world: a value for every input, by name, so that both versions meet the same one. */

enum callee { ASK, TICK, FILL, TOUCH, LOOK, FETCH, EMIT, EACH, CALLEES, MALLOC = CALLEES, CALLOC, PORT, SOURCES };
static const char *const source_names[SOURCES] = {"ask()",  "tick()", "fill()",   "touch()",  "look()", "fetch()",
                                                  "emit()", "each()", "malloc()", "calloc()", "port"};

/* A set of what a call can reach has a bit for each global, and these. A call that does not read its argument sets
   all of it. */
enum { OTHER_MEMORY = 1 << GLOBALS, ITS_ARGUMENT = 2 * OTHER_MEMORY };
enum { NAME_SIZE = 384, MOST_GIVEN = 4096 };

static struct world {
    uint64_t seed;
    bool is_witness, is_all_zero, is_start_up, has_overlap, has_any_sizes, has_escaped_inputs;
    bool calls_write, calls_call_back, numbers_each_call_anew;
    int calls;
    unsigned longest, may_read[CALLEES], may_change[CALLEES];
} world;

/* A witness's inputs. */
static struct given {
    char name[NAME_SIZE], value[NAME_SIZE];
    bool is_used;
} given[MOST_GIVEN];
static int given_count;

/* Text is slow, so names have it only for a witness or an explanation. */
static bool has_text, prints_inputs;

struct name {
    uint64_t key;
    char text[NAME_SIZE];
};

static uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t x = (a ^ (a >> 29)) * 0xbf58476d1ce4e5b9 + b * 0x9e3779b97f4a7c15 + 1;
    x = (x ^ (x >> 32)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

static const struct name no_name;

/* `suffix` may print `number`. */
static void extend(struct name *name, const struct name *parent, const char *suffix, int number) {
    name->key = mix(parent->key, (uintptr_t)suffix * 65537 + number);
    name->text[0] = 0;
    if (!has_text) return;
    int length = snprintf(name->text, NAME_SIZE - 32, "%.340s", parent->text);
    snprintf(name->text + length, 32, suffix, number);
}

static unsigned roll(const struct name *name, int purpose, unsigned sides) {
    return mix(mix(world.seed, purpose), name->key) % sides;
}

static const char *given_value(const struct name *name) {
    for (int i = 0; i < given_count; i++)
        if (!strcmp(given[i].name, name->text)) return given[i].is_used = true, given[i].value;
    return NULL;
}

static bool is_given_below(const struct name *name) {
    for (int i = 0; i < given_count; i++)
        if (!strncmp(given[i].name, name->text, strlen(name->text))) return true;
    return false;
}

static int random_int(const struct name *name) {
    static const int edges[] = {INT_MAX, INT_MIN, INT_MAX - 1, 255, 256, 99, 100, 101, -100, 128, 65536, -2};
    if (world.is_all_zero) return 0;
    if (world.seed % 4 == 0) return roll(name, 1, 3);
    unsigned kind = roll(name, 2, 16);
    if (kind > 1) return (int)roll(name, 1, 12) - 1;
    return kind ? edges[roll(name, 1, sizeof edges / sizeof *edges)] : (int)roll(name, 1, UINT_MAX);
}

static int int_input(const struct name *name) {
    const char *text = given_value(name);
    int value = text ? (int)strtoll(text, NULL, 0) : random_int(name);
    if (prints_inputs) printf(" %s=%d", name->text, value);
    return value;
}

static float float_input(const struct name *name) {
    static const float values[] = {0.0f, -0.0f, 1.0f, 1.5f, 2.0f, -1.0f, 0.1f, 3e38f, 1e-45f, 16777216, NAN, INFINITY};
    const char *text = given_value(name);
    float value = text ? strtof(text, NULL) : values[world.is_all_zero ? 0 : roll(name, 1, 12)];
    if (prints_inputs) printf(" %s=%g", name->text, value);
    return value;
}
