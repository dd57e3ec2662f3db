#include "compiler/ir/c_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/errors.hpp"

namespace dcl::ir {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is_word_character(text[i])) continue;
    if (i == 0 || !is_word_character(text[i - 1])) words.emplace_back();
    words.back() += text[i];
  }
  return words;
}

std::set<std::string> set_of(std::string_view text) {
  const std::vector<std::string> words = words_in(text);
  return {words.begin(), words.end()};
}

std::string parameter_type(std::string_view demangled) {
  std::string qualifiers;
  std::string element;
  for (const std::string& word : words_in(demangled)) {
    if (word == "const" || word == "volatile") {
      qualifiers += word + " ";
    } else if (word.starts_with("AS")) {
      qualifiers += space_qualifier(std::stoul(word.substr(2)));
    } else if (word != "vector" && word != "signed") {
      element += word == "unsigned" ? "u" : word;
    }
  }
  return qualifiers + element + (demangled.ends_with('*') ? "*" : "");
}

} // namespace

// Some drivers define built-in functions as macros, so a variable cannot even hide one.
bool is_reserved_in_opencl(const std::string& name) {
  static const std::set<std::string> words = set_of(
      "asm auto break case const continue default do else enum extern for goto if inline register "
      "restrict return signed sizeof static struct switch typedef typeof union unsigned void "
      "volatile while true false kernel global local constant private generic uniform pipe main "
      "read_only write_only read_write complex imaginary vec_step size_t ptrdiff_t intptr_t "
      "uintptr_t event_t sampler_t queue_t ndrange_t kernel_exec NULL NAN INFINITY MAXFLOAT "
      "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh "
      "atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees "
      "distance dot erf erfc exp exp10 exp2 expm1 fabs fast_distance fast_length fast_normalize "
      "fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb isequal isfinite isgreater "
      "isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered "
      "isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat "
      "max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow "
      "pown powr prefetch printf radians read_mem_fence remainder remquo rhadd rint rootn rotate "
      "round rsqrt select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step "
      "sub_sat tan tanh tanpi tgamma trunc upsample wait_group_events write_mem_fence");
  static const std::set<std::string> types =
      set_of("bool char uchar short ushort int uint long ulong half float double quad");
  static constexpr std::array prefixes{
      "_",     "as_",    "convert_", "get_",   "atomic_", "atom_",  "native_", "half_",
      "vload", "vstore", "async_",   "image1", "image2",  "image3", "cl_",     "CL_",
      "CLK_",  "FLT_",   "DBL_",     "HALF_",  "FP_",     "M_",     "HUGE_",   "ptx_"};
  return words.contains(name) ||
         types.contains(name.substr(0, name.find_last_not_of("0123456789") + 1)) ||
         name.ends_with("_MAX") || name.ends_with("_MIN") || name == "CHAR_BIT" ||
         std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return name.starts_with(prefix); });
}

void c_names::reserve_all_in(std::string_view text) { taken_.merge(set_of(text)); }

bool c_names::is_taken(const std::string& name) const {
  return taken_.contains(name) || taken_inside_.contains(name) ||
         (outer_ != nullptr && outer_->taken_.contains(name));
}

std::string c_names::fresh(std::string_view wish) {
  constexpr std::size_t longest = 64;
  std::string stem(wish.substr(0, longest));
  std::replace_if(
      stem.begin(), stem.end(), [](char c) { return !is_word_character(c); }, '_');
  stem.erase(0, stem.find_first_not_of('_'));
  if (stem.empty() || std::isdigit(static_cast<unsigned char>(stem[0])) != 0) stem.insert(0, "v");
  if (is_reserved_in_opencl(stem + "_")) stem.insert(0, "my_");
  std::string name = is_reserved_in_opencl(stem) ? stem + "_" : stem;
  while (is_taken(name)) name = stem + "_" + std::to_string(++last_suffix_[stem]);
  taken_.insert(name);
  if (outer_ != nullptr) outer_->taken_inside_.insert(name);
  return name;
}

std::string tight(const std::string& expression) {
  int depth = 0;
  for (const char c : expression) {
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if (depth == 0 && c == ' ') return "(" + expression + ")";
  }
  return expression.starts_with('-') ? "(" + expression + ")" : expression;
}

std::string primary(const std::string& expression) {
  return is_word_character(expression[0]) ? tight(expression) : "(" + expression + ")";
}

std::string cast_to(const std::string& type, const std::string& expression) {
  return "(" + type + ")" + tight(expression);
}

std::string comma_separated(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

std::string call_of(const std::string& function, const std::vector<std::string>& arguments) {
  return function + "(" + comma_separated(arguments) + ")";
}

std::string space_qualifier(unsigned address_space) {
  static constexpr std::array names{"", "global ", "constant ", "local "};
  if (address_space >= names.size()) throw input_error("OpenCL C 1.2 has no generic pointers");
  return names.at(address_space);
}

built_in_function read_built_in(std::string_view demangled) {
  std::size_t start = demangled.find('(');
  built_in_function function{std::string(demangled.substr(0, start)), {}};
  while (start < demangled.size() - 2) {
    const std::size_t end = demangled.find_first_of(",)", start + 1);
    function.parameters.push_back(parameter_type(demangled.substr(start + 1, end - start - 1)));
    start = end;
  }
  return function;
}

} // namespace dcl::ir
