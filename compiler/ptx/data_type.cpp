#include "compiler/ptx/data_type.hpp"

#include <array>
#include <bit>
#include <map>

namespace dcl::ptx {

std::optional<data_type> data_type::named(std::string_view name) {
  static const auto known = [] {
    std::map<std::string, data_type, std::less<>> all{{"f16", {family::half, 16}},
                                                      {"f16x2", {family::half_pair, 32}},
                                                      {"bf16", {family::brain_half, 16}},
                                                      {"f32", f32},
                                                      {"f64", f64},
                                                      {"pred", pred}};
    for (const unsigned width : {8, 16, 32, 64}) {
      all["b" + std::to_string(width)] = {family::untyped, width};
      all["u" + std::to_string(width)] = {family::natural, width};
      all["s" + std::to_string(width)] = {family::integer, width};
    }
    return all;
  }();
  const auto found = known.find(name);
  return found == known.end() ? std::nullopt : std::optional(found->second);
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
