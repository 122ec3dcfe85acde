/* What a call costs from C. Arguments past those that the function takes are ignored by it. */
#include <stdint.h>

typedef uint64_t word;
typedef int (*function)(word, word, word, word, word, word, word, word, word, word, word);

int repeat(function call, int count, const word *a)
{
    int status = 0;
    while (count--)
        status |= call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    return status;
}
