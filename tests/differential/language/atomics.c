#include <limits.h>
#include <stdatomic.h>

CASE(operators) { _Atomic int n = a; _Atomic(short) s = b; n += 3; s++; return n * 2 + s; } // 1 path
CASE(fetch) { // 1 path
    atomic_int n = INT_MAX;
    long long old = atomic_fetch_add(&n, a);
    atomic_fetch_xor_explicit(&n, b, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    old += atomic_exchange(&n, b);
    return old + atomic_load(&n);
}
CASE(compare_exchange) { // 1 path
    atomic_int n;
    atomic_init(&n, a);
    int expected = b, did = atomic_compare_exchange_strong(&n, &expected, 9);
    return did + 2 * n + 5 * expected;
}
CASE(retry) { int n = a, seen = b; while (!__atomic_compare_exchange_n(&n, &seen, seen + 1, 0, 5, 5)) {} return n; } // 2 paths
CASE(flag) { atomic_flag f = ATOMIC_FLAG_INIT; int r = atomic_flag_test_and_set(&f); r += 2 * atomic_flag_test_and_set(&f); atomic_flag_clear(&f); return r + 4 * atomic_flag_test_and_set(&f); }
CASE(legacy) { // 1 path
    signed char c = a;
    int r = __sync_add_and_fetch(&c, b);
    r = r * 3 + __sync_fetch_and_nand(&c, b);
    r = r * 3 + __sync_val_compare_and_swap(&c, -1, 4);
    r = r * 3 + __sync_bool_compare_and_swap(&c, 4, 5);
    r = r * 3 + __sync_lock_test_and_set(&c, 1);
    __sync_lock_release(&c);
    __sync_synchronize();
    return r + c;
}
CASE(pointer) { int v[2] = { a, b }, *p = v; __atomic_fetch_add(&p, sizeof(int), 0); __sync_bool_compare_and_swap(&p, v, 0); return *__atomic_load_n(&p, 0); }
