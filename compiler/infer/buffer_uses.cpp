#include "compiler/infer/buffer_uses.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"

namespace dcl::infer {
namespace {

std::string at_line(const access& touched) {
  return touched.line.empty() ? "" : " at " + touched.line;
}

/// Integers of one size wrap round alike, with a sign or without.
bool acts_as_on(scalar type, const access& atomic) {
  const bool is_ordered = atomic.combined == reduction::min || atomic.combined == reduction::max;
  return type == atomic.operand || !(is_ordered || is_real(type) || is_real(atomic.operand));
}

bool suits(const access& touched, const std::optional<type>& element) {
  if (!element) return false;
  if (!touched.combined) return touched.bytes == element->bytes;
  return element->fields.empty() && bytes_of(element->component) == bytes_of(touched.operand);
}

} // namespace

bool buffer_use::only(access::act does) const {
  return std::ranges::all_of(accesses, [&](const access* one) { return one->does == does; });
}

bool buffer_use::is_reduced() const {
  return is_aligned && std::ranges::all_of(accesses, [&](const access* one) {
           return one->combined && one->combined == accesses[0]->combined &&
                  acts_as_on(accesses[0]->operand, *one);
         });
}

std::optional<scalar> buffer_use::reduced_as(const std::optional<type>& element) const {
  if (accesses.empty() || !is_reduced() || acts_as_on(element.value().component, *accesses[0]))
    return std::nullopt;
  return accesses[0]->operand;
}

bool buffer_use::is_flagged() const {
  return is_aligned && std::ranges::all_of(accesses, [&](const access* one) {
           return one->uniform_value && one->uniform_value == accesses[0]->uniform_value;
         });
}

std::string buffer_use::why_groups_may_talk(const std::string& pointer, bool is_merged) const {
  for (const access* one : accesses) {
    if (one->does == access::act::atomic && !(is_merged && one->only_stores) && !is_reduced())
      return fmt::format("its groups may talk through the atomic on '{}'{}", pointer,
                         at_line(*one));
    if (one->does == access::act::load && one->is_volatile && !only(access::act::load))
      return fmt::format("its groups may talk through the volatile '{}'{}", pointer, at_line(*one));
  }
  return "";
}

std::vector<buffer_use> uses_of_buffers(const kernel_summary& summary, const launches& kernel) {
  const std::vector<kernel_parameter>& parameters = kernel.kernel.parameters;
  std::vector<buffer_use> uses(parameters.size());
  for (const access& touched : summary.accesses) {
    for (const std::size_t p : touched.parameters) {
      if (touched.does != access::act::load && parameters[p].read_only)
        throw input_error(
            fmt::format("it may write through '{}', which is const", parameters[p].name));
      buffer_use& use = uses[kernel.buffers[p].alias];
      use.accesses.push_back(&touched);
      use.is_aligned = use.is_aligned && suits(touched, kernel.buffers[p].element);
    }
  }
  return uses;
}

std::string plain_word_for(const kernel_summary& summary, std::size_t parameter) {
  std::string word;
  for (const access& touched : summary.accesses) {
    if (!holds(touched.parameters, parameter)) continue;
    if (touched.does != access::act::load) return "writes";
    word = "reads";
  }
  return word;
}

std::string reduction_word(reduction combined) {
  static const std::map<reduction, const char*> signs{
      {reduction::add, "+"},     {reduction::min, "min"},  {reduction::max, "max"},
      {reduction::bit_and, "&"}, {reduction::bit_or, "|"}, {reduction::bit_xor, "^"}};
  return fmt::format("reduces({})", signs.at(combined));
}

std::vector<access> with_arms_joined(const std::vector<access>& all) {
  std::vector<access> joined;
  for (const access& next : all) {
    const auto absorbs = [&](std::size_t i) {
      access& kept = joined[i];
      if (kept.does != next.does || kept.address != next.address || kept.bytes != next.bytes ||
          kept.loop != next.loop || kept.parameters != next.parameters)
        return false;
      const std::vector<poly> either =
          conjuncts(any_of({all_of(kept.guards), all_of(next.guards)}));
      if (!std::ranges::all_of(either, [&](const poly& one) { return holds(kept.guards, one); }))
        return false;
      std::erase_if(kept.guards, [&](const poly& one) { return !holds(either, one); });
      return true;
    };
    std::size_t tried = 0;
    while (tried < joined.size() && !absorbs(tried)) ++tried;
    if (tried == joined.size()) joined.push_back(next);
  }
  return joined;
}

} // namespace dcl::infer
