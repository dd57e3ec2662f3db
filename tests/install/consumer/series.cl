#include "first.h"

kernel void series(global int* terms) {
  const int i = get_global_id(0);
  terms[i] = FIRST + FACTOR * i;
}
