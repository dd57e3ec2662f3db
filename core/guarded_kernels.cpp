#include "core/guarded_kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace dcl {
namespace {

/// Its bits from the lowest: whether it is a store, six for the pointer, a 1, and a hash of the
/// place.
constexpr unsigned bits_below_place = 8;
constexpr std::string_view start_of_guard_option = "-DDCL_GUARD_";

std::string start_of_site_note(std::uint32_t site) {
  return fmt::format("\n// dcl's guard {} is at ", site >> bits_below_place);
}

const char* word_for(const clause_standing& clauses) {
  constexpr std::array origins{"covered", "inferred", "replaced", "unguardable"};
  if (!clauses.is_guarded()) return origins.at(static_cast<std::size_t>(clauses.origin));
  return !clauses.guards_writes ? "reads guarded"
         : clauses.guards_reads ? "guarded"
                                : "writes guarded";
}

} // namespace

bool has_guards(const kernel_description& kernel) {
  return std::ranges::any_of(kernel.parameters,
                             [](const kernel_parameter& one) { return one.clauses.is_guarded(); });
}

std::vector<std::pair<std::string, std::string>> standings_of(const kernel_description& kernel) {
  std::vector<std::pair<std::string, std::string>> all;
  for (const kernel_parameter& one : kernel.parameters) {
    if (one.passed == passing::global_pointer || one.passed == passing::constant_pointer)
      all.emplace_back(one.name, word_for(one.clauses));
  }
  return all;
}

std::string guard_option(std::size_t pointer, std::size_t element_bytes, guard_kind reads,
                         guard_kind writes) {
  return fmt::format(
      " {}{}={}", start_of_guard_option, pointer,
      element_bytes << 4U | static_cast<unsigned>(reads) << 2U | static_cast<unsigned>(writes));
}

std::map<std::size_t, pointer_guard> guards_in(const std::string& options) {
  std::map<std::size_t, pointer_guard> all;
  std::istringstream words(options);
  for (std::string word; words >> word;) {
    if (!word.starts_with(start_of_guard_option)) continue;
    const std::int64_t packed = std::stoll(word.substr(word.find('=') + 1));
    all[std::stoul(word.substr(start_of_guard_option.size()))] = {
        packed >> 4, static_cast<guard_kind>(packed >> 2 & 3), static_cast<guard_kind>(packed & 3)};
  }
  return all;
}

std::uint32_t site_number(const std::string& place, bool is_store) {
  std::uint32_t hash = 0;
  for (const unsigned char c : place) hash = hash * 1000003 + c;
  return (hash << 1U | 1U) << (bits_below_place - 1) | (is_store ? 1U : 0U);
}

std::string site_note(const std::string& place) {
  return start_of_site_note(site_number(place, false)) + place + "\n";
}

std::string place_of_site(std::string_view guarded_text, std::uint32_t site) {
  const std::string start = start_of_site_note(site);
  const std::size_t at = guarded_text.find(start);
  if (at == std::string_view::npos) return "an unknown line";
  guarded_text.remove_prefix(at + start.size());
  return std::string(guarded_text.substr(0, guarded_text.find('\n')));
}

std::string record_functions(const std::string& prefix) {
  return fmt::format(R"(
typedef struct {{ int is_set; uint site; long tag, byte, item[3]; }} {0}record;
static inline void {0}set_record(__global {0}record* to, long tag, uint site, long byte, long4 item) {{
  if (atomic_cmpxchg(&to->is_set, 0, 1) != 0) return;
  to->site = site;
  to->tag = tag;
  to->byte = byte;
  to->item[0] = item.x;
  to->item[1] = item.y;
  to->item[2] = item.z;
}}
)",
                     prefix);
}

std::string guard_functions(const std::string& prefix, std::size_t pointers) {
  std::string text = fold_functions(prefix + "bare_") + record_functions(prefix);
  for (std::size_t n = 0; n < pointers; ++n) {
    text += fmt::format(R"(
#ifdef DCL_GUARD_{1}
#define {0}parameter{1} , long8 {0}limits{1}
#define {0}argument{1} , (long8)0
#else
#define DCL_GUARD_{1} 0
#define {0}limits{1} (long8)0
#define {0}parameter{1}
#define {0}argument{1}
#endif
)",
                        prefix, n);
  }
  return text + fmt::format(R"(
typedef struct {{ uint site; long byte; }} {0}breach;
typedef struct {{
  {0}bare_fold bare;
  uint kinds, number;
  long8 limits;
  __global char *start, *scratch;
  __global const uint* maps;
  __private {0}breach* seen;
}} {0}fold;
static inline {0}fold {0}with_no_guard({0}bare_fold bare) {{
  const {0}fold made = {{bare, 0, 0, (long8)0, 0, 0, 0, 0}};
  return made;
}}
#define {0}no_fold() {0}with_no_guard({0}bare_no_fold())
#define {0}fold_of(memory, by, n) {0}with_no_guard({0}bare_fold_of(memory, by, n))
#define {0}guard(of, n, rebased) \
  of.kinds = DCL_GUARD_##n, of.number = n, of.limits = {0}limits##n, of.start = (__global char*)(rebased), \
  of.scratch = (__global char*){0}breaches + {1}, of.maps = {0}maps, of.seen = &{0}seen
#define {0}parameters , __global const uint* {0}maps, __global {0}record* {0}breaches, long {0}tag
#define {0}arguments , 0, 0, 0
#define {0}begin {0}breach {0}seen = {{0, 0}};
#define {0}end(item) \
  ({0}seen.site != 0 ? {0}set_record({0}breaches, {0}tag, {0}seen.site, {0}seen.byte, item) : (void)0)
static inline __attribute__((always_inline)) __global char* {0}checked(
    {0}fold by, uint site, long bytes, int may_straddle, const volatile __global void* pointer) {{
  const int is_store = site & 1;
  const uint kind = by.kinds >> (is_store ? 0 : 2) & 3;
  __global char* const place = {0}bare_place(by.bare, pointer);
  if (kind == 0) return place;
  const long4 side = is_store ? by.limits.s3456 : by.limits.s0126;
  const long byte = (__global char*)pointer - by.start;
  const ulong within = byte - side.x;
  const int is_within = within < (ulong)(side.y < bytes ? 0 : side.y - bytes + 1);
  int is_named = is_within;
  if (kind == 2) {{
    const long each = by.kinds >> 4;
    const long reach = each % bytes == 0 && !may_straddle ? 1 : bytes + each - 1;
#pragma unroll
    for (long step = 0; step < reach; step += each) {{
      const ulong element = (is_within ? within + (step < bytes ? step : bytes - 1) : 0) / each;
      const uint page = by.maps[side.z + element / {2}];
      is_named &= by.maps[page + element % {2} / 32] >> element % 32;
    }}
  }}
#ifdef {3}
  if (__builtin_expect(is_named, 1)) return place;
#endif
  const int is_first = !is_named & (by.seen->site == 0) &
                       (is_store | ((ulong)(byte + bytes - 1) < (ulong)(side.w + bytes - 1)));
  by.seen->site = is_first ? site | by.number << 1 : by.seen->site;
  by.seen->byte = is_first ? byte : by.seen->byte;
  return is_named ? place : by.scratch;
}}
#define {0}at(by, site, bytes, may_straddle, pointer) \
  ((__typeof__((pointer) + 0)){0}checked(by, site, bytes, may_straddle, pointer))
)",
                            prefix, offsetof(breach_record, scratch), elements_in_page,
                            branching_macro);
}

} // namespace dcl
