#include "harness.h"
#include "lobject.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    TValue value;
    luaO_str2num(text, &value);
    free(text);
    return 0;
}
