#include "stb.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int length;
    free(stbi_zlib_decode_malloc((const char *)data, size, &length));
    return 0;
}
