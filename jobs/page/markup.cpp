#include "jobs/page/markup.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dcl::page {

std::string escaped(std::string_view text, int most_letters) {
  std::string out;
  int letters = 0;
  for (const char next : text) {
    const auto byte = static_cast<unsigned char>(next);
    const bool starts_letter = (byte & 0xC0U) != 0x80U;
    if (starts_letter && ++letters > most_letters) return out + "…";
    if (byte < ' ') {
      out += ' ';
    } else if (std::string_view("&<>\"'").find(next) != std::string_view::npos) {
      out += fmt::format("&#{};", int{byte});
    } else {
      out += next;
    }
  }
  return out;
}

std::string duration_text(double seconds) {
  if (seconds >= 999.5) return count_text(seconds) + " s";
  if (seconds >= 0.9995 || seconds == 0) return fmt::format("{:.3g} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", 1e3 * seconds);
  return fmt::format("{:.3g} µs", 1e6 * seconds);
}

std::string percent_text(double fraction) {
  if (fraction > 0 && fraction < 0.005) return "under 1%";
  return fmt::format("{:.0f}%", 100 * fraction);
}

std::string count_text(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(digits.begin() + at, ',');
  return digits;
}

std::string ranks_text(std::size_t begin, std::size_t end) {
  return end - begin == 1 ? fmt::format("rank {}", begin)
                          : fmt::format("ranks {}–{}", begin, end - 1);
}

std::string legend_entry(std::string_view style, std::string_view label) {
  return fmt::format(R"(<span><i class="{}"></i>{}</span>)", style, label);
}

} // namespace dcl::page
