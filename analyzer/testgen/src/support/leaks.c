#if defined(__SANITIZE_ADDRESS__)
#define PL_FINDS_LEAKS
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PL_FINDS_LEAKS
#endif
#endif

void __lsan_disable(void);
void __lsan_enable(void);

void pl_ignore_leaks(int pl_on) {
#ifdef PL_FINDS_LEAKS
    (pl_on ? __lsan_disable : __lsan_enable)();
#endif
    (void)pl_on;
}
