// Compares, for each work-group, the elements that a kernel touches with those that are declared.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#include "device.hpp"

struct launch_sizes {
  long groups[2], local[2], offset[2];
};

inline launch_sizes sizes;
inline long group[2], lane[2];

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this, and the kernels link to it.
std::size_t get_local_id(int d) { return lane[d]; }
std::size_t get_group_id(int d) { return group[d]; }
std::size_t get_local_size(int d) { return sizes.local[d]; }
std::size_t get_num_groups(int d) { return sizes.groups[d]; }
std::size_t get_global_offset(int d) { return sizes.offset[d]; }
std::size_t get_global_size(int d) { return sizes.groups[d] * sizes.local[d]; }
std::size_t get_global_id(int d) { return sizes.offset[d] + group[d] * sizes.local[d] + lane[d]; }

enum mark : char { is_read = 1, is_written = 2, may_read = 4, may_write = 8, must_write = 16 };

/// Of elements of four bytes.
struct buffer {
  explicit buffer(std::vector<long> extents) : shape(std::move(extents)) {
    for (const long extent : shape) size *= extent;
    bytes = static_cast<char*>(std::calloc(size + 2 * margin, 4)) + 4 * margin;
    marks = static_cast<char*>(std::calloc(size, 1));
    all[count++] = this;
  }
  template <typename Element>
  Element* as() const {
    return reinterpret_cast<Element*>(bytes);
  }

  static constexpr long margin = 4096;
  static inline buffer* all[16];
  static inline int count = 0;
  std::vector<long> shape;
  long size = 1;
  char* bytes;
  char* marks;
};

inline const char* fault = "";

inline void touch(const void* address, long bytes, mark how) {
  for (int i = 0; i < buffer::count; ++i) {
    const buffer& one = *buffer::all[i];
    const long start = static_cast<const char*>(address) - one.bytes;
    if (start < -4 * buffer::margin || start >= 4 * (one.size + buffer::margin)) continue;
    if (start < 0 || start + bytes > 4 * one.size) {
      fault = "the kernel leaves its buffer";
      return;
    }
    for (long at = start / 4; 4 * at < start + bytes; ++at) one.marks[at] |= how;
  }
}

#define HOOKS(bytes)                                                         \
  void __tsan_read##bytes(void* address) { touch(address, bytes, is_read); } \
  void __tsan_write##bytes(void* address) { touch(address, bytes, is_written); }

extern "C" {
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16) void __tsan_read_range(void* address, long bytes) {
  touch(address, bytes, is_read);
}
void __tsan_write_range(void* address, long bytes) { touch(address, bytes, is_written); }
// Clang calls this for a copy of a struct.
void* __tsan_memcpy(void* to, const void* from, std::size_t bytes) {
  touch(from, static_cast<long>(bytes), is_read);
  touch(to, static_cast<long>(bytes), is_written);
  return std::memmove(to, from, bytes);
}
void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}
}
// NOLINTEND(misc-definitions-in-headers)

namespace meta {

inline long get_global_id(long d) { return ::get_global_id(d); }
inline long get_local_id(long d) { return ::get_local_id(d); }
inline long get_group_id(long d) { return ::get_group_id(d); }
inline long get_global_size(long d) { return ::get_global_size(d); }
inline long get_local_size(long d) { return ::get_local_size(d); }
inline long get_num_groups(long d) { return ::get_num_groups(d); }
inline long min(long a, long b) { return a < b ? a : b; }
inline long max(long a, long b) { return a < b ? b : a; }
inline long ceil_div(long a, long b) { return a / b + (a % b != 0 && (a < 0) == (b < 0) ? 1 : 0); }

struct entries {
  long operator[](long index) const { return values.at(index); }
  std::vector<long> values;
};

struct pointer {
  /// The planner would pass over the clause, so the answer is one that names nothing.
  long operator[](long index) const {
    if (index < 0 || index >= to->size) return -(1L << 40);
    to->marks[index] |= may_read;
    return to->as<int>()[index];
  }
  const char* name;
  buffer* to = nullptr;
};

struct range {
  long first, last, step;
  bool is_whole, wraps;
};

inline range whole() { return {0, 0, 1, true, false}; }
inline range through(long first, long last, long step) { return {first, last, step, false, false}; }
inline range wrapped(range inner) { return {inner.first, inner.last, inner.step, false, true}; }

inline std::vector<long> values_of(range over) {
  std::vector<long> all;
  if (over.step < 1) std::abort();
  if (over.first <= -(1L << 39)) return all;
  if ((over.last - over.first) / over.step > 100'000) {
    fault = "a loop is far longer than any of the kernel's";
    return all;
  }
  for (long i = over.first; i <= over.last; i += over.step) all.push_back(i);
  return all;
}

inline void mark_slice(buffer& in, const range* index, const long* extent, long left, long outer,
                       char how) {
  range over = index->is_whole ? through(0, *extent - 1, 1) : *index;
  if (over.step < 1) std::abort();
  if (!over.wraps && over.first < 0) over.first += ceil_div(-over.first, over.step) * over.step;
  if (!over.wraps) over.last = min(over.last, *extent - 1);
  for (long i = over.first; i <= over.last; i += over.step) {
    const long flat = outer * *extent + (i % *extent + *extent) % *extent;
    if (left == 1) in.marks[flat] |= how;
    if (left > 1) mark_slice(in, index + 1, extent + 1, left - 1, flat, how);
  }
}

inline void declare(const char* word, const pointer& through, std::initializer_list<range> slice) {
  const char how = std::strcmp(word, "reads") == 0        ? may_read
                   : std::strcmp(word, "overwrites") == 0 ? may_write | must_write
                                                          : may_read | may_write;
  buffer& in = *through.to;
  mark_slice(in, slice.begin(), slice.size() == 1 ? &in.size : in.shape.data(), slice.size(), 0,
             how);
}

} // namespace meta

/// Prints the name, the elements that groups touch and declare, and any fault.
inline void compare(const char* name, launch_sizes launched, const std::function<void()>& kernel,
                    void (*function)()) {
  sizes = launched;
  fault = "";
  long touched = 0;
  long declared = 0;
  for (long g = 0; g < sizes.groups[0] * sizes.groups[1]; ++g) {
    for (long item = 0; item < sizes.local[0] * sizes.local[1]; ++item) {
      group[0] = g % sizes.groups[0], group[1] = g / sizes.groups[0];
      lane[0] = item % sizes.local[0], lane[1] = item / sizes.local[0];
      function();
      kernel();
    }
    for (int i = 0; i < buffer::count; ++i) {
      const buffer& one = *buffer::all[i];
      for (char* marks = one.marks; marks != one.marks + one.size; *marks++ = 0) {
        touched += (*marks & (is_read | is_written)) != 0;
        declared += (*marks & (may_read | may_write)) != 0;
        if ((*marks & is_read) && !(*marks & may_read)) fault = "a read is not declared";
        if ((*marks & is_written) && !(*marks & may_write)) fault = "a write is not declared";
        if ((*marks & must_write) && !(*marks & is_written)) fault = "an overwrite is false";
      }
    }
  }
  std::printf("%s %ld %ld %s\n", name, touched, declared, fault);
}
