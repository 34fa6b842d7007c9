#include "harness.h"
#include "bzlib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned room = take(&data, &size);
    int small = take(&data, &size) % 2;
    char *out = malloc(room);
    BZ2_bzBuffToBuffDecompress(out, &room, (char *)data, size, small, 0);
    free(out);
    return 0;
}
