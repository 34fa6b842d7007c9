#include "harness.h"

/* A few bytes can ask for an image of gigabytes, which would use up the fuzzer's time. */
static void *reallocate(void *old, size_t size) { return size > 256 << 10 ? NULL : realloc(old, size); }

#define STBI_MALLOC(size) reallocate(NULL, size)
#define STBI_REALLOC reallocate
#define STBI_FREE free
#include "stb_image.h"
