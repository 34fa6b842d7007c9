/* Where C leaves the order open, it is GCC's on x86-64. */

static int count;
static int next(void) { return ++count; }
static int digits(int x, int y, int z) { return x * 100 + y * 10 + z; }
struct pair { int x, y; };
static struct pair shared;
static int bump(void) { return ++shared.x; }
static int mix(int n, struct pair p, int m) { return n * 100 + p.x * 10 + m; }

CASE(arguments) { count = 0; return digits(next(), next(), next()); }
CASE(argument_reads) { count = 0; return digits(count, next(), count); }
CASE(record_argument) { shared.x = 0; return mix(bump(), shared, bump()); }
CASE(operands) { count = 0; return next() * 10 - next(); }
CASE(variable_first) { count = 1; int sum = count + next(); return sum * 10 + (count - next()); }
CASE(variable_compared) { count = 1; return count == next(); }
CASE(variable_widened) { count = 1; return count + (long)next(); }
CASE(member_first) { shared.x = 1; return shared.x + bump(); }
CASE(call_assigned) { int v[4] = { 0 }; count = 0; v[next()] = next(); return digits(v[0], v[1], v[2]); }
CASE(sum_assigned) { int v[4] = { 0 }; count = 0; v[next()] = next() + 1; return digits(v[0], v[1], v[2]); }
CASE(converted_assigned) { char v[4] = { 0 }; count = 0; v[count] = next(); return digits(v[0], v[1], v[2]); }
CASE(compound) { count = 1; count += next(); return count; }
CASE(initializer) { count = 0; struct pair p = { next(), next() }; return p.x * 10 + p.y; }
