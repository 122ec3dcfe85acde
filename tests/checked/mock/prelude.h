/* What every mock function uses. The log has a line for each call: its name, then what arrived. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int mock_status;
char mock_log[1 << 20];
size_t mock_logged;

#define NOTE(...) (mock_logged += snprintf(mock_log + mock_logged, sizeof mock_log - mock_logged, __VA_ARGS__))
#define NUMBER(x) ((x) < 0 ? NOTE(" %lld", (long long)(x)) : NOTE(" %llu", (unsigned long long)(x)))
#define FLOAT(x) NOTE(" %.17g", (double)(x))
#define ADDRESS(x) NUMBER((uintptr_t)(x))
#define BYTES(p, size) note_bytes(p, size)
#define RECORD(x) BYTES(&(x), sizeof(x))
#define STRING(p) BYTES(p, strlen(p))
#define MADE_UP(p) ((uintptr_t)(p) >> 60)
#define MEMORY(p, size) (MADE_UP(p) ? (void)ADDRESS(p) : BYTES(p, size))
#define ALIGNED(p) ((uintptr_t)(p) % __alignof__(*(p)) && NOTE(" misaligned"))
#define EACH(count) for (size_t at = 0; at < (size_t)(count); at++)
#define max(a, b) ((a) > (b) ? (a) : (b))

static void note_bytes(const void *start, size_t size) {
    NOTE(" ");
    EACH(size) NOTE("%02x", ((const unsigned char *)start)[at]);
}

static void fill(void *start, size_t size, int seed) {
    EACH(size) ((unsigned char *)start)[at] = seed + 7 * at;
}

static void text(char *start, size_t room) {
    memset(start, 'x', room - 1);
    start[room - 1] = 0;
}
