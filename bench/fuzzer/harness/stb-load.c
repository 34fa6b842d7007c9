#include "stb.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int width, height, channels, wanted = take(&data, &size) % 5;
    free(stbi_load_from_memory(data, size, &width, &height, &channels, wanted));
    return 0;
}
