/* Check itself calls this after each test. */
void exit(int pl_status) {
    extern void *dlsym(void *, const char *);
    void (*pl_real)(int);
    *(void **)&pl_real = dlsym((void *)-1 /* RTLD_NEXT */, "exit");
    if (!pl_is_testing && !pl_expects_exit) pl_real(pl_status);
    pl_exit(pl_status);
}
