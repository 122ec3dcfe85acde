/* Stands in for the C library of Linux x86-64, with a compiler for another platform. */
#pragma once
typedef unsigned long long size_t;
typedef long long ptrdiff_t;
typedef int wchar_t;
#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)
