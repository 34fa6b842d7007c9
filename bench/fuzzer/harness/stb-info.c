#include "stb.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int width, height, channels;
    stbi_info_from_memory(data, size, &width, &height, &channels);
    return 0;
}
