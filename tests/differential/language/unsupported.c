/* Each construct cuts only the paths that reach it. */
#include <complex.h>
#include <pthread.h>

CASE(assembly) { int n = 1; if (a > 0) __asm__ goto("" :::: on); on: return n; } // unsupported: inline assembly
CASE(barrier) { __asm__ volatile("" ::: "memory"); return a; } // 1 path
static void *work(void *n) { ++*(int *)n; return 0; }
CASE(threads) { int n = 0; pthread_t t; if (a > 0) { pthread_create(&t, 0, work, &n); pthread_join(t, 0); } return n; } // unsupported: thread
CASE(extended) { _Float128 x; if (a > 0) { x = a; return x / 3 * 3; } return sizeof x; } // unsupported: _Float128
static const _Float128 third = (_Float128)1 / 3;
CASE(extended_data) { if (a > 0) return third * 3; return 1; } // unsupported: _Float128
CASE(imaginary) { if (a > 0) { double complex z = a + b * I; return creal(z * z); } return sizeof(double complex); } // unsupported: _Complex
CASE(nested) { if (a > 0) { int added(int n) { return n + a; } return added(b); } return 1; } // unsupported: nested function
typedef int four __attribute__((vector_size(16)));
CASE(vectors) { if (a > 0) { four v = { a, b }; v += v; return v[1]; } return sizeof(four); } // unsupported: vector_size
