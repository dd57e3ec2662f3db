#include "runtime/platform/trace/whereabouts.hpp"

#include <sys/utsname.h>

namespace dcl::trace {
namespace {

whereabouts unshared_whereabouts;

} // namespace

whereabouts* own_whereabouts = &unshared_whereabouts;

void whereabouts::name_rank(last_words& text) const {
  utsname node{};
  uname(&node);
  fmt::format_to(fmt::appender(text), "rank {} on {}", rank, std::data(node.nodename));
}

void whereabouts::name_kernel(last_words& text, std::string_view name, int line) const {
  fmt::format_to(fmt::appender(text), "'{:.200}'", name);
  if (line > 0) fmt::format_to(fmt::appender(text), " at {}:{}", spec.data(), line);
}

} // namespace dcl::trace
