#pragma once
#define HUGE_VAL (__builtin_huge_val())
#define HUGE_VALF (__builtin_huge_valf())
#define HUGE_VALL (__builtin_huge_vall())
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_SQRT2 1.4142135623730951
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)

#define __MATH_FUNCTIONS(T, S) \
    T acos##S(T); T acosh##S(T); T asin##S(T); T asinh##S(T); T atan##S(T); T atanh##S(T); T cbrt##S(T); \
    T ceil##S(T); T cos##S(T); T cosh##S(T); T erf##S(T); T erfc##S(T); T exp##S(T); T exp2##S(T); \
    T expm1##S(T); T fabs##S(T); T floor##S(T); T lgamma##S(T); T log##S(T); T log10##S(T); \
    T log1p##S(T); T log2##S(T); T logb##S(T); T nearbyint##S(T); T rint##S(T); T round##S(T); \
    T sin##S(T); T sinh##S(T); T sqrt##S(T); T tan##S(T); T tanh##S(T); T tgamma##S(T); T trunc##S(T); \
    T atan2##S(T, T); T copysign##S(T, T); T fdim##S(T, T); T fmax##S(T, T); T fmin##S(T, T); \
    T fmod##S(T, T); T hypot##S(T, T); T nextafter##S(T, T); T pow##S(T, T); T remainder##S(T, T); \
    T fma##S(T, T, T); T frexp##S(T, int *); T ldexp##S(T, int); T scalbn##S(T, int); T modf##S(T, T *); \
    T nan##S(const char *); long lrint##S(T); long lround##S(T); long long llrint##S(T); long long llround##S(T);

__MATH_FUNCTIONS(float, f)
__MATH_FUNCTIONS(double, )
__MATH_FUNCTIONS(long double, l)
#undef __MATH_FUNCTIONS
