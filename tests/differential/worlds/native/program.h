/* Goes before the generated programs, which are otherwise the text that pathlens reads. */
#include "version.h"

#define malloc checked_malloc
#define calloc checked_calloc
#define free checked_free
#define memset checked_memset
#define memmove checked_memmove
#define memcpy checked_memcpy
#define for(...) for (__VA_ARGS__) if (count_iteration(), 0) {} else
#define while(...) while (__VA_ARGS__) if (count_iteration(), 0) {} else
