/* Stands in for the C library of Linux x86-64, with a compiler for another platform. */
#pragma once
#include <stddef.h>
