/* Runs each pair of `versions` in the same worlds, and prints a line that says whether their outcomes ever differ. */

#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORLDS = 400, PAGE = 4096, FUEL = 80000, MOST_NODES = 300 };
enum end { RETURNED, STOPPED, FAULTED, ENDLESS };

struct node { struct node *next; int v; };
struct box { int len; int *data; long sum; };
typedef long version(int *, int *, const char *, int, int, struct node *, struct box *);

extern version *const volatile versions[];
int g;

static struct {
    int *a, *b, n, k, a_size, b_size, node_count, stops_at, is_tame;
    char *s;
    struct box box;
    struct node nodes[MOST_NODES];
} world;

static char *pages[3];
static uint64_t random_state, seen;
static long steps;
static sigjmp_buf way_out;

static unsigned below(unsigned limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (random_state >> 33) % limit;
}

static int value(int has_extremes) {
    static const int extremes[] = {INT_MAX, INT_MIN, 40000, -40000, 256, INT_MAX - 1};
    return has_extremes && below(4) == 0 ? extremes[below(6)] : below(12) == 0 ? -1 - (int)below(3) : (int)below(6);
}

static void see(long number) { seen = (seen ^ (uint64_t)number) * 1099511628211u + 1; }

static void see_memory(void) {
    for (int i = 0; i < world.a_size; i++) see(world.a[i]);
    for (int i = 0; i < world.b_size; i++) see(world.b[i]);
    for (int i = 0; i < world.node_count; i++) see(world.nodes[i].v);
    see(g), see(world.box.len), see(world.box.sum);
}

void __sanitizer_cov_trace_pc(void) {
    if (++steps > FUEL) siglongjmp(way_out, ENDLESS);
}

int ext(int argument) {
    see(argument), see_memory();
    steps += world.a_size / 8;
    if (--world.stops_at == 0) siglongjmp(way_out, STOPPED);
    if (!world.is_tame && below(2)) {
        g = value(0), world.box.sum++, world.box.len -= below(2);
        if (world.b_size) *world.b = value(0);
        if (world.a_size) world.a[below(world.a_size)] = value(0);
        if (*world.s && below(2)) world.s[1] = 0;
    }
    return value(0);
}

void note(int argument) { see(-1), ext(argument); }

static void on_fault(int signal_number) { siglongjmp(way_out, FAULTED); }

/* An object ends at a page that cannot be touched, or starts after one. */
static void *place(int page, int bytes) { return pages[page] + (below(4) ? PAGE - bytes : 0); }

static void build(int number) {
    static const int sizes[] = {0, 1, 1, 2, 2, 3, 3, 4, 5, 8, 17, 129, 257, 300};
    random_state = number * 0x9e3779b97f4a7c15u + 1;
    int has_extremes = below(4) == 0, is_calm = below(3) == 0, size = sizes[below(14)];
    for (int page = 0; page < 3; page++) memset(pages[page], 0, PAGE);
    world.is_tame = number % 2;
    world.n = world.a_size = world.node_count = size;
    world.b_size = size + 1;
    if (!world.is_tame && below(3) == 0) world.n = below(2) ? -1 : size + 2;
    if (!world.is_tame && below(4) == 0) world.b_size = below(2);
    world.a = place(0, 4 * world.a_size), world.b = place(1, 4 * world.b_size), world.s = place(2, size + 1);
    for (int i = 0; i < size; i++) {
        world.a[i] = is_calm ? 1 + below(2) : value(has_extremes);
        world.s[i] = world.a[i] & 127 ? world.a[i] : 9;
        world.nodes[i] = (struct node){i + 1 < size ? &world.nodes[i + 1] : 0, world.a[i]};
    }
    for (int i = 0; i < world.b_size; i++) world.b[i] = value(has_extremes);
    world.k = value(has_extremes), g = value(has_extremes);
    world.stops_at = below(6) == 0 ? 1 + below(2) : -1;
    world.box = (struct box){world.n, world.a, below(8) || !has_extremes ? 0 : LONG_MAX - 9};
    if (world.is_tame) return;
    int *const others[] = {world.a, world.a + size / 2, &g, &world.box.len, &world.nodes[size / 2].v, 0};
    if (below(2) && world.n <= size) world.b = others[size > 1 ? below(2) : below(6)], world.b_size = 0;
    if (size == 0 && below(2)) world.a = world.box.data = 0;
    if (size > 0 && size < 9 && below(12) == 0) world.nodes[size - 1].next = world.nodes;
}

static enum end run(version *function, int number) {
    build(number);
    seen = steps = 0;
    enum end end = sigsetjmp(way_out, 0);
    if (end == RETURNED) {
        see(function(world.a, world.b, world.s, world.n, world.k, world.node_count ? world.nodes : 0, &world.box));
        see_memory();
    }
    return end;
}

/* 0 if they are alike, 2 if they differ in a tame world, and otherwise 1. */
static int compare(version *old, version *new) {
    int worst = 0, endless = 0;
    for (int number = 0; number < WORLDS && worst < 2 && endless < 40; number++) {
        enum end before = run(old, number);
        uint64_t outcome = seen;
        endless += before == ENDLESS;
        int is_long = steps > FUEL / 8;
        if (before == FAULTED || (before == ENDLESS && world.a_size > 20)) continue;
        enum end after = run(new, number);
        int differs = after != before || seen != outcome;
        if (before == ENDLESS) differs = after != ENDLESS && steps < FUEL / 100;
        else if (after == ENDLESS) differs = !is_long;
        if (differs) worst = 1 + world.is_tame;
    }
    return worst;
}

int main(void) {
    char *all = mmap(0, 7 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int page = 0; page < 3; page++) mprotect(pages[page] = all + (2 * page + 1) * PAGE, PAGE, PROT_READ | PROT_WRITE);
    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (int i = 0; i < 5; i++) sigaction(signals[i], &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER}, 0);
    for (version *const volatile *pair = versions; *pair; pair += 2) {
        /* A write past a lone variable can wreck the judge, which then counts as a difference. */
        int status;
        if (fork() == 0) alarm(5), _exit(compare(pair[0], pair[1]));
        wait(&status);
        puts((const char *[]){"alike", "differs", "differs when tame"}[WIFEXITED(status) ? WEXITSTATUS(status) : 1]);
    }
}
