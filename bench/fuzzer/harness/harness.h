/* An input is the call's numbers, two bytes each, and then its text or bytes. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes the next number off the front of the input. */
static inline unsigned take(const uint8_t **data, size_t *size) {
    if (*size < 2) return 0;
    unsigned number = (*data)[0] | (*data)[1] << 8;
    *data += 2;
    *size -= 2;
    return number;
}
