#include "compiler/ptx/data_type.hpp"

#include <array>
#include <bit>
#include <map>

namespace dcl::ptx {

std::optional<data_type> data_type::named(std::string_view name) {
  static const auto known = [] {
    std::map<std::string, data_type, std::less<>> all;
    const auto add = [&](data_type type) { all[type.in_ptx()] = type; };
    for (const data_type type : {f32,
                                 f64,
                                 pred,
                                 {family::half, 16},
                                 {family::half_pair, 32},
                                 {family::brain_half, 16},
                                 {family::brain_pair, 32}}) {
      add(type);
    }
    for (const family kind : {family::untyped, family::natural, family::integer}) {
      for (const unsigned width : {8, 16, 32, 64}) add({kind, width});
    }
    return all;
  }();
  const auto found = known.find(name);
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

std::string data_type::in_ptx() const {
  const std::string name =
      std::array{"b", "u", "s", "f", "f16", "f16x2", "bf16", "bf16x2", "pred"}.at(
          static_cast<std::size_t>(is));
  return is <= family::real ? name + std::to_string(bits) : name;
}

std::string data_type::in_llvm() const {
  if (is_real()) return bits == 32 ? "float" : "double";
  return "i" + std::to_string(bits);
}

std::string data_type::in_opencl() const {
  if (is_real()) return in_llvm();
  if (is == family::predicate) return "bool";
  return std::array{"uchar", "ushort", "uint", "ulong"}.at(std::countr_zero(bytes()));
}

std::string data_type::signed_in_opencl() const { return in_opencl().substr(is_signed() ? 1 : 0); }

} // namespace dcl::ptx
