/* Stands in for the C library of Linux x86-64, with a compiler for another platform. */
#pragma once
#define assert(condition) ((void)0)
#define static_assert _Static_assert
