/* What kernels need to know about an element type, looked up by its name. */
#ifndef KILN_TYPES_H
#define KILN_TYPES_H

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* The second level expands the arguments before they are pasted. */
#define PASTE_NOW(a, b, c, d) a##b##c##d
#define PASTE4(a, b, c, d) PASTE_NOW(a, b, c, d)
#define PASTE(a, b) PASTE4(a, b, , )

#define VEC4(type) PASTE(type, 4)

/* A type under the name by which libkiln-tensor knows a tensor's elements, even if they are bytes.
 */
#define ELEMENT(type) PASTE(element_, type)
typedef char element_char;
typedef uchar element_uchar;
typedef short element_short;
typedef ushort element_ushort;
typedef int element_int;
typedef uint element_uint;
typedef long element_long;
typedef ulong element_ulong;
typedef float element_float;
typedef half element_half;
#ifdef cl_khr_fp64
typedef double element_double;
#endif

/* For #if, where the names that are not defined count as 0. */
#define IS_FLOAT(type) PASTE(IS_FLOAT_, type)
#define IS_FLOAT_half 1
#define IS_FLOAT_float 1
#define IS_FLOAT_double 1

/* The type that sums and products of a type are kept in. */
#define WIDE(type) PASTE(WIDE_, type)
#define WIDE_char int
#define WIDE_uchar int
#define WIDE_short int
#define WIDE_ushort int
#define WIDE_int int
#define WIDE_half float
#define WIDE_float float
#define WIDE_double double

/* The signed integer of a type's size. A kernel that only moves elements takes any of that size. */
#define BITS(type) PASTE(BITS_, type)
#define BITS_char char
#define BITS_uchar char
#define BITS_short short
#define BITS_ushort short
#define BITS_half short
#define BITS_int int
#define BITS_uint int
#define BITS_float int
#define BITS_long long
#define BITS_ulong long
#define BITS_double long

/* Conversions round to the nearest value, ties to even, and saturate where `type` is an integer. */
#define CONVERT(type, value) PASTE4(convert_, type, , PASTE(MODE_, type))(value)
#define CONVERT4(type, value) PASTE4(convert_, type, 4, PASTE(MODE_, type))(value)
#define MODE_char _sat_rte
#define MODE_uchar _sat_rte
#define MODE_short _sat_rte
#define MODE_ushort _sat_rte
#define MODE_int _sat_rte
#define MODE_half
#define MODE_float
#define MODE_double

#endif
