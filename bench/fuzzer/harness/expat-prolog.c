#include "harness.h"
#include "expat_config.h"
#include "expat_external.h"
#include "internal.h"
#include "xmltok.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *next;
    XmlPrologTok(XmlGetUtf8InternalEncodingNS(), text, text + size, &next);
    return 0;
}
