/* Stands in for the C library of Linux x86-64, with a compiler for another platform. */
#pragma once
typedef signed char int8_t;
typedef unsigned char uint8_t;
#define INT8_MAX (127)
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX (255)
#define INT8_C(value) value
#define UINT8_C(value) value

typedef short int16_t;
typedef unsigned short uint16_t;
#define INT16_MAX (32767)
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX (65535)
#define INT16_C(value) value
#define UINT16_C(value) value

typedef int int32_t;
typedef unsigned int uint32_t;
#define INT32_MAX (2147483647)
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX (4294967295U)
#define INT32_C(value) value
#define UINT32_C(value) value ## U

typedef long long int64_t;
typedef unsigned long long uint64_t;
#define INT64_MAX (9223372036854775807L)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX (18446744073709551615UL)
#define INT64_C(value) value ## L
#define UINT64_C(value) value ## UL

typedef long long intptr_t;
typedef unsigned long long uintptr_t;
typedef long long intmax_t;
typedef unsigned long long uintmax_t;
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
