// Each work-item writes all that it is told of its place, by every route that a source can take.
#define VALUES 40
#define ASK(what, d) get_##what(d)
typedef global ulong* const fixed_row;

size_t flat_id(void);
size_t dcl_launch() { return ASK(global_id, 1) - get_global_offset(1); }
size_t flat_id(void) {
  return dcl_launch() * get_global_size(0) + get_global_id(0) - get_global_offset(0);
}

kernel void inner(global ulong* out);

kernel void outer(global ulong* restrict first, constant uint* dimensions, fixed_row second,
                  global ulong third[const], global const ulong* in) {get_global_id(0);
  local ulong shared[1];
  const size_t row = flat_id() * VALUES;
  if (get_local_id(0) == 0 && get_local_id(1) == 0) shared[0] = get_group_id(1);
  barrier(CLK_LOCAL_MEM_FENCE);
  _Pragma("unroll") for (int i = 0; i < 3; ++i) {
    const uint d = dimensions[i];
    global ulong* to = first + row + 5 * i;
    to[0] = get_global_id(d);
    to[1] = get_group_id(d);
    to[2] = get_num_groups(d);
    to[3] = get_global_size(d);
    to[4] = get_global_offset(d);
  }
  second[row + 20] = get_global_id(get_group_id(0) % 2) + 100 * shared[0];
  second[row + 21] = get_num_groups(
      0) + 100 * get_global_id(sizeof(get_global_id(1)) - 8);
  third[row + 22] = as_ulong(get_num_groups(1)) + 100 * get_global_size(2) + in[row + 39];
  // The standard fixes these, but not every driver keeps to it.
  third[row + 23] = get_global_size(3) + 10 * get_num_groups(dimensions[3]) + 100 * get_global_id(7);
  const int narrow = get_global_id(0);
  third[row + 25] = narrow + 100 * (uchar)(get_global_id(0));
  inner(first);
}

kernel void inner(global ulong* out) { out[flat_id() * VALUES + 24] = get_group_id(0) + 1; }
