/* Makes the mock a driver that cuda.bindings can load, which asks for each function by its plain name. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

/* The program's kernel takes a pointer and an int. */
int cuFuncGetParamInfo(void *function, size_t at, size_t *offset, size_t *size) {
    *offset = 8 * at, *size = at ? 4 : 8;
    return at > 1;
}

int cuGetProcAddress_v2(const char *name, void **found, int release, unsigned long long flags, int *result) {
    static void *mock;
    char versioned[256];
    if (!mock) mock = dlopen(MOCK, RTLD_NOW);
    snprintf(versioned, sizeof versioned, "%s_v2", name);
    if (!(*found = dlsym(mock, name))) *found = dlsym(mock, versioned);
    if (result) *result = !*found;
    return 0;
}
