#include "harness.h"
#include "jsmn.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned count = take(&data, &size) % 256;
    /* With no tokens, the parser only counts them. */
    jsmntok_t *tokens = take(&data, &size) % 2 ? malloc(count * sizeof *tokens) : NULL;
    jsmn_parser parser;
    jsmn_init(&parser);
    jsmn_parse(&parser, (const char *)data, size, tokens, count);
    free(tokens);
    return 0;
}
