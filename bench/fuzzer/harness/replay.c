/* Runs the harness on each file that is named, and prints those whose coverage was lost. */

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

/* gcov infers most counts from the others. That holds if a process ends in a call, as a failed assertion does,
   but not after any other signal, where a wrong count could cancel that of another input. */
static void keep_counts(int number) {
    (void)number;
    exit(0);
}

static void run(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) _exit(1);
    size_t size = ftell(file);
    uint8_t *data = malloc(size);
    rewind(file);
    if (fread(data, 1, size, file) != size) _exit(1);
    setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGABRT, keep_counts);
    exit(LLVMFuzzerTestOneInput(data, size));
}

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) run(paths[i]);
        if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
        if (status != 0) dprintf(STDOUT_FILENO, "%s\n", paths[i]);
    }
    return 0;
}
