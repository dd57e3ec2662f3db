// Ranges, slices of buffers, and the values of vectors and structs.
#include <algorithm>

#include "core/messages.hpp"
#include "core/scalars.hpp"
#include "dsl/checker.hpp"
#include "dsl/limits.hpp"

namespace dcl::dsl {
namespace {

bool is_list(const syntax::expression& written) { return written.kind == syntax::form::list; }

/// What braces round a value of `whole` list: an array's rows, a struct's fields or a vector's
/// lanes.
std::vector<field> members_of(const field& whole) {
  if (!whole.extents.empty()) {
    return {whole.extents[0],
            {whole.name, 0, whole.of, {whole.extents.begin() + 1, whole.extents.end()}}};
  }
  if (!whole.of.fields.empty()) return whole.of.fields;
  return {static_cast<std::size_t>(whole.of.lanes),
          {whole.name, 0, scalar_type(whole.of.component), {}}};
}

} // namespace

checked::term checker::range_of(const expression& written) {
  std::vector<term> ends;
  ends.reserve(written.operands.size());
  for (const expression& end : written.operands) {
    ends.push_back(integer_of(end, ends.size() == 2 ? "a range's step" : "a range's end"));
  }
  if (ends.size() == 3 && ends[2].kind == form::literal && ends[2].value.as_integer() == 0) {
    return fault(ends[2].where, "a range's step cannot be 0");
  }
  return make(written.text == ".." ? form::through : form::until, written.where, false,
              std::move(ends));
}

checked::term checker::index_of(const expression& written) {
  if (written.kind == syntax::form::whole) return {form::whole, written.where};
  if (written.kind == syntax::form::range) return range_of(written);
  return integer_of(written, "an index");
}

bool checker::is_slice(const expression& written) const {
  const expression& base = written.kind == syntax::form::subscript ? written.operands[0] : written;
  const std::optional<std::size_t> symbol =
      base.kind == syntax::form::name ? find(base.text) : std::nullopt;
  return symbol && (result_.symbols[*symbol].is == role::buffer ||
                    result_.symbols[*symbol].is == role::faulty);
}

checked::term checker::slice_of(const expression& written,
                                std::vector<std::pair<token, std::size_t>>* named) {
  const bool has_indices = written.kind == syntax::form::subscript;
  const expression& base = has_indices ? written.operands[0] : written;
  if (base.kind == syntax::form::subscript) {
    return fault(written.where, "all indices go in one bracket, as in a[y, x]");
  }
  if (base.kind != syntax::form::name) {
    return fault(written.where, "a buffer or a slice of one is needed here");
  }
  const std::size_t buffer = resolve({base.text, base.where});
  const role is = result_.symbols[buffer].is;
  if (zone_ == zone::meta && is != role::faulty) {
    return fault(base.where,
                 "a meta-function can read only single elements of the kernel's own pointers, and "
                 "'{}' is not one",
                 base.text);
  }
  if (zone_ == zone::top && is == role::buffer) {
    return fault(base.where, "buffer '{}' can be used only in 'run'", base.text);
  }
  std::vector<term> indices;
  for (std::size_t i = 1; has_indices && i < written.operands.size(); ++i) {
    const expression& index = written.operands[i];
    const bool is_named = named != nullptr && index.kind == syntax::form::named_index;
    if (is_named) named->emplace_back(token{index.text, index.where}, i - 1);
    indices.push_back(index_of(is_named ? index.operands[0] : index));
  }
  if (is == role::faulty) return {};
  if (is != role::buffer) return fault(base.where, "'{}' is not a buffer", base.text);
  const std::size_t rank = result_.symbols[buffer].known.size();
  if (indices.size() > 1 && indices.size() != rank) {
    return fault(written.where, "'{}' has {}, and this slice has {} indices", base.text,
                 counted(static_cast<std::int64_t>(rank), "dimension"), indices.size());
  }
  term slice = make(form::slice, written.where, false, std::move(indices));
  slice.index = buffer;
  return slice;
}

bool checker::is_single(const term& slice) {
  return !slice.operands.empty() &&
         std::none_of(slice.operands.begin(), slice.operands.end(), checked::is_range);
}

checked::term checker::read_of(const std::string& function, term slice) {
  if (slice.kind == form::faulty) return {};
  const checked::symbol& buffer = result_.symbols[slice.index];
  const spec_location where = slice.where;
  if (!is_scalar(buffer.of)) {
    return fault(where, "values can be read only from a buffer of scalars, and '{}' holds {}",
                 buffer.name, buffer.of.name);
  }
  if (function == "element" && !is_single(slice)) {
    return fault(where,
                 "arithmetic on a slice needs a kernel; for one number, take its sum, min or max");
  }
  warn_of_element_loop(slice);
  term read = make(form::read, where, is_real(buffer.of.component), terms(std::move(slice)));
  read.name = function;
  return read;
}

void checker::warn_of_element_loop(const term& slice) {
  if (!in_loop_ || !is_single(slice)) return;
  const checked::symbol& buffer = result_.symbols[slice.index];
  const bool is_flat = slice.operands.size() != buffer.known.size();
  double reached = 1;
  for (std::size_t d = 0; d < buffer.known.size(); ++d) {
    if (!varies(slice.operands[is_flat ? 0 : d])) continue;
    reached *= buffer.known[d].value_or(INT64_MAX).as_real();
  }
  if (reached <= limit::small_count) return;
  found_.warning(slice.where,
                 fmt::format("this loop visits '{}' one element at a time, which is slow if it is "
                             "large\nuse a slice, a formula, sum, min, max or a kernel",
                             buffer.name));
}

checked::term checker::leaves_for(const type& wanted, const expression& written,
                                  bool fills_structs) {
  std::vector<term> leaves;
  for (const expression* leaf : written_leaves(wanted, written, fills_structs))
    leaves.push_back(value_of(*leaf));
  return leaves.empty() ? term{} : make(form::list, written.where, false, std::move(leaves));
}

std::vector<const syntax::expression*> checker::written_leaves(const type& wanted,
                                                               const expression& written,
                                                               bool fills_structs) {
  const std::size_t count = leaf_count(wanted);
  std::vector<const expression*> leaves;
  if (count > limit::leaves) {
    fault(written.where, "{} has {} scalars, and a spec can give at most {}", wanted.name, count,
          limit::leaves);
  } else if (!is_list(written) && !wanted.fields.empty() && !fills_structs) {
    if (value_of(written).kind != form::faulty)
      fault(written.where, "{} is a struct; give its fields in braces", wanted.name);
  } else if (add_leaves({"", 0, wanted, {}}, written, leaves)) {
    return leaves;
  }
  return {};
}

bool checker::add_leaves(const field& wanted, const expression& written,
                         std::vector<const expression*>& leaves) {
  const std::size_t count = leaf_count(wanted);
  const std::vector<expression>& given = written.operands;
  if (!is_list(written)) {
    leaves.insert(leaves.end(), count, &written);
    return true;
  }
  if (given.size() == count && std::none_of(given.begin(), given.end(), is_list)) {
    for (const expression& leaf : given) leaves.push_back(&leaf);
    return true;
  }
  const std::vector<field> members = members_of(wanted);
  if (given.size() != members.size()) {
    fault(written.where, "{} takes {}{}, not {}",
          wanted.extents.empty() ? wanted.of.name : "array '" + wanted.name + "'",
          counted(static_cast<std::int64_t>(members.size()), "value"),
          count == members.size() ? "" : fmt::format(" or {} scalars", count), given.size());
    return false;
  }
  bool fits = true;
  for (std::size_t i = 0; i < given.size(); ++i)
    fits = add_leaves(members[i], given[i], leaves) && fits;
  return fits;
}

} // namespace dcl::dsl
