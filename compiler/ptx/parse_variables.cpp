#include "compiler/ptx/parse_variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compiler/ptx/limits.hpp"
#include "compiler/ptx/parse_operands.hpp"

namespace dcl::ptx {
namespace {

/// Types that dcl lacks are refused only where they are used.
std::size_t bytes_of(const std::string& type) {
  const std::optional<data_type> known = data_type::named(type);
  return known ? known->bytes() : 16;
}

} // namespace

std::optional<space> space_named(std::string_view name) {
  static const std::map<std::string_view, space> all{{"reg", space::reg},
                                                     {"global", space::global},
                                                     {"const", space::constant},
                                                     {"shared", space::shared},
                                                     {"shared::cta", space::shared},
                                                     {"local", space::local},
                                                     {"param", space::param},
                                                     {"param::entry", space::param},
                                                     {"param::func", space::param},
                                                     // Each block is a cluster of its own.
                                                     {"shared::cluster", space::shared}};
  const auto found = all.find(name);
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

bool variable_reader::is_at_declaration() const {
  return in_.is_at(token::form::directive) &&
         (in_.is_at(".tex") || space_named(in_.peek().text.substr(1)));
}

variable variable_reader::read_one() {
  variable declared = read_type();
  read_name(declared);
  return declared;
}

std::vector<variable> variable_reader::read_statement() {
  const variable type = read_type();
  std::vector<variable> declared;
  do {
    read_name(declared.emplace_back(type));
  } while (in_.accept(","));
  in_.expect(";");
  return declared;
}

variable variable_reader::read_type() {
  if (!is_at_declaration()) in_.refuse("a declaration");
  variable declared;
  declared.in = space_named(in_.take().text.substr(1)).value_or(space::global);
  while (in_.is_at(token::form::directive)) {
    const token word = in_.take();
    if (word.text == ".align") {
      const std::uint64_t alignment = parse_literal(in_);
      if (!std::has_single_bit(alignment) || alignment > limit::table_bytes)
        throw fault(word.where, "an alignment must be a power of two, up to 65536");
      // After `.ptr` it describes what is pointed to.
      if (!declared.is_pointer) declared.alignment = alignment;
    } else if (word.text == ".v2" || word.text == ".v4") {
      declared.lanes = word.text[2] - '0';
    } else if (word.text == ".ptr") {
      declared.is_pointer = true;
    } else if (word.text == ".attribute") {
      in_.expect("(");
      while (!in_.accept(")")) in_.expect(token::form::directive, "an attribute");
    } else if (declared.type.empty()) {
      declared.type = word.text.substr(1);
    } else if (!declared.is_pointer || word.text != ".global") {
      throw fault(word.where, fmt::format("'{}' is not supported here", word.text));
    }
  }
  if (declared.type.empty()) in_.refuse("a type");
  declared.bytes = bytes_of(declared.type) * declared.lanes;
  declared.alignment = std::max(declared.alignment, declared.bytes);
  return declared;
}

void variable_reader::read_name(variable& declared) {
  const token name = in_.expect(token::form::word, "a name");
  declared.where = name.where;
  declared.name = name.text;
  if (in_.accept("<")) {
    declared.numbered = parse_literal(in_);
    in_.expect(">");
  }
  std::vector<std::size_t> extents;
  while (in_.accept("[")) {
    extents.push_back(extents.empty() && in_.is_at("]") ? 0 : parse_integer(in_));
    in_.expect("]");
    if (extents.size() > limit::nesting) in_.refuse("fewer dimensions");
  }
  declared.is_array = !extents.empty();
  strides_.assign(declared.lanes > 1 ? 1 : 0, bytes_of(declared.type));
  for (; !extents.empty(); extents.pop_back()) {
    strides_.insert(strides_.begin(), declared.bytes);
    if (declared.bytes == 0 || extents.back() > limit::variable_bytes / declared.bytes)
      throw fault(name.where, "this array is empty, or larger than the limit of 1 TiB");
    declared.bytes *= extents.back();
  }
  if (!in_.accept("=")) return;
  read_values(declared, 0, 0);
  if (declared.bytes == 0) {
    declared.bytes = (declared.initial.size() + strides_[0] - 1) / strides_[0] * strides_[0];
  }
  if (declared.initial.size() > declared.bytes)
    throw fault(name.where, "this variable has more initial values than elements");
  initial_bytes_ += declared.initial.size();
}

void variable_reader::read_values(variable& declared, std::size_t depth, std::size_t start) {
  if (depth == strides_.size() || !in_.is_at("{")) return read_value(declared, start);
  in_.expect("{");
  do {
    // Inner braces may be left out.
    const std::size_t stride = in_.is_at("{") ? strides_[depth] : strides_.back();
    read_values(declared, depth + 1, start);
    start += stride;
  } while (in_.accept(","));
  in_.expect("}");
}

void variable_reader::read_value(variable& declared, std::size_t offset) {
  const position where = in_.peek().where;
  const std::optional<data_type> type = data_type::named(declared.type);
  if (!type) throw fault(where, fmt::format("'.{}' cannot have an initial value", declared.type));
  if (initial_bytes_ + offset > limit::initial_bytes)
    throw fault(where, "the initial values are larger than the limit of 64 MiB");
  declared.initial.resize(std::max(declared.initial.size(), offset + type->bytes()));

  std::optional<std::uint64_t> mask;
  if (!in_.is_at(token::form::word)) {
    const operand constant = parse_constant(in_);
    if (!in_.accept("(")) {
      const std::optional<std::uint64_t> bits = bits_as(constant, *type);
      if (!bits) throw fault(where, fmt::format("this is no value of type '.{}'", declared.type));
      for (unsigned i = 0; i < type->bytes(); ++i) declared.initial[offset + i] = *bits >> (8 * i);
      return;
    }
    if (constant.bits == 0) throw fault(where, "a mask cannot be 0");
    mask = constant.bits;
  }
  initial_address& address = declared.addresses.emplace_back();
  address.offset = offset;
  address.bytes = type->bytes();
  address.shift = std::countr_zero(mask.value_or(1));
  address.name = in_.expect(token::form::word, "a name").text;
  if (address.name == "generic" && in_.accept("(")) {
    address.name = in_.expect(token::form::word, "a name").text;
    in_.expect(")");
  }
  address.addend = parse_addend(in_);
  if (mask) in_.expect(")");
}

} // namespace dcl::ptx
