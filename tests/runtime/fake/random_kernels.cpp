#include "tests/runtime/fake/random_kernels.hpp"

#include <algorithm>

#include "core/scalars.hpp"

namespace dcl::fake {
namespace {

using std::int64_t;
using std::uint32_t;
using reader = std::function<uint32_t(words&, int64_t, int64_t)>;
using writer = std::function<void(words&, int64_t, int64_t, uint32_t)>;

enum pointer : std::uint8_t { src, other, dst };

uint32_t mix(uint32_t hash, uint32_t more) { return (hash ^ hash >> 15U) * 0x2C1B3C6DU + more; }

reader stencil(dice& roll, meta& m, int64_t n) {
  const int64_t before = roll.between(0, 2);
  const int64_t after = roll.between(0, 1);
  const bool wraps = roll.one_in(4);
  const auto near = [&](const expr& id) {
    const meta_index range = meta::through(id - before, id + after);
    return wraps ? meta::wrap(range) : range;
  };
  m.reads("src", {near(meta::id(1)), meta::id(0)});
  m.reads("src", {meta::id(1), near(meta::id(0))});
  return [=](words& in, int64_t x, int64_t y) {
    const auto inside = [&](int64_t i) {
      return wraps ? (i + n) % n : std::clamp<int64_t>(i, 0, n - 1);
    };
    uint32_t hash = 0;
    for (int64_t d = -before; d <= after; ++d)
      hash =
          mix(mix(hash, in.load(src, inside(y + d) * n + x)), in.load(src, y * n + inside(x + d)));
    return hash;
  };
}

reader random_reader(dice& roll, meta& m, int64_t n) {
  const int64_t line = roll.between(0, n - 1);
  switch (roll.between(0, 7)) {
    case 0:
      m.reads("src", {meta::id(0), meta::id(1)});
      return [=](words& in, int64_t x, int64_t y) { return in.load(src, x * n + y); };
    case 1:
      m.reads("src", {line, all});
      return [=](words& in, int64_t x, int64_t y) { return in.load(src, line * n + (x + y) % n); };
    case 2:
      m.reads("src", {all, line});
      return [=](words& in, int64_t x, int64_t y) { return in.load(src, (x + y) % n * n + line); };
    case 3:
      m.reads("src", {all, all});
      return [=](words& in, int64_t x, int64_t y) {
        return in.load(src, (x * 37 + y * 11) % (n * n));
      };
    default: return stencil(roll, m, n);
  }
}

writer reducing(dice& roll, meta& m, int64_t n) {
  const reduction combined = roll.among({reduction::add, reduction::max, reduction::bit_xor});
  const bool is_near = roll.one_in(2);
  if (is_near) {
    m.reduces(combined, "dst", {meta::through(meta::id(1) - 1, meta::id(1) + 1), meta::id(0)});
  } else {
    m.reduces(combined, "dst", {all, all});
  }
  return [=](words& in, int64_t x, int64_t y, uint32_t value) {
    const int64_t at =
        is_near ? std::clamp<int64_t>(y + value % 3 - 1, 0, n - 1) * n + x : value % (n * n);
    const uint32_t old = in.load(dst, at);
    in.store(dst, at,
             combined == reduction::add   ? old + value
             : combined == reduction::max ? std::max(old, value)
                                          : old ^ value);
  };
}

/// No two work-items have the same target, so one device has only one result.
writer scattering(dice& roll, meta& m, int64_t n) {
  const bool keeps_row = roll.one_in(2);
  keeps_row ? m.scatters("dst", {meta::id(1), all}) : m.scatters("dst", {all, meta::id(0)});
  return [=](words& in, int64_t x, int64_t y, uint32_t value) {
    if (value % 4 != 0) in.store(dst, keeps_row ? y * n + n - 1 - x : (n - 1 - y) * n + x, value);
  };
}

writer storing(dice& roll, meta& m, int64_t n) {
  const bool skips_some = roll.one_in(3);
  skips_some ? m.writes("dst", {meta::id(1), meta::id(0)})
             : m.overwrites("dst", {meta::id(1), meta::id(0)});
  if (roll.one_in(4)) m.split({0, 1});
  return [=](words& in, int64_t x, int64_t y, uint32_t value) {
    if (!skips_some || value % 4 != 0) in.store(dst, y * n + x, value);
  };
}

} // namespace

random_kernel make_random_kernel(dice& roll, const std::string& name, int64_t n) {
  const type word = scalar_type(scalar::u32);
  kernel_description described{name,
                               0,
                               {{"src", passing::global_pointer, word, true},
                                {"other", passing::global_pointer, word, true},
                                {"dst", passing::global_pointer, word}},
                               {},
                               // Enough that even the smallest launch is worth cutting.
                               1 << 20};
  meta m(described, per::item);
  const reader read = random_reader(roll, m, n);
  m.reads("other", {meta::id(1), meta::id(0)});
  const int64_t kind = roll.between(0, 5);
  const writer write = (kind == 0 ? reducing : kind == 1 ? scattering : storing)(roll, m, n);
  described.is_repeatable = kind != 0;
  return {described, m.finish(), [=](words& in, int64_t x, int64_t y) {
            const uint32_t own = in.load(other, y * n + x) + static_cast<uint32_t>(y * n + x);
            write(in, x, y, mix(mix(read(in, x, y), own), 0) >> 3U);
          }};
}

} // namespace dcl::fake
