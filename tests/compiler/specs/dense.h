#pragma once
typedef float real;
typedef struct { int shift[3]; float2 scale; struct { uchar tag; double weight; } inner; } options;
#define ID(d) get_global_id(d)
