/* In place of the mock's own answer: every kernel takes an address and an int. */
int cuFuncGetParamInfo(void *function, unsigned long at, unsigned long *offset, unsigned long *size) {
    *offset = 8 * at, *size = at ? 4 : 8;
    return at == 2;
}
