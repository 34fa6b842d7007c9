#include "harness.h"
#include "zlib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uLongf room = take(&data, &size);
    Bytef *out = malloc(room);
    uncompress(out, &room, data, size);
    free(out);
    return 0;
}
