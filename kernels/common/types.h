/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a header declare a struct for both the host and a kernel, which takes it by value. Such a
 * struct has only these types, the 64-bit members first, so that both sides lay it out alike. */
#pragma once

#ifdef __OPENCL_C_VERSION__
typedef int cl_int;
typedef uint cl_uint;
typedef long cl_long;
typedef ulong cl_ulong;
typedef float cl_float;
#else
#include <CL/cl_platform.h>
#endif
