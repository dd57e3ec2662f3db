#include "core/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <new>
#include <numeric>

#include "core/errors.hpp"

namespace dcl {
namespace {

std::string_view line_of(std::string_view text, int line) {
  for (; line > 1; --line) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

std::vector<std::string_view> characters_of(std::string_view line) {
  std::vector<std::string_view> characters;
  for (std::size_t start = 0, end = 0; start < line.size(); start = end) {
    for (++end; end < line.size() && (static_cast<unsigned char>(line[end]) & 0xC0U) == 0x80U;)
      ++end;
    characters.push_back(line.substr(start, end - start));
  }
  return characters;
}

/// A long line is shown only around the column.
std::string excerpt(std::string_view line, int column) {
  constexpr std::size_t reach = 100;
  const std::vector<std::string_view> characters = characters_of(line);
  const std::size_t at = std::min<std::size_t>(std::max(column, 1) - 1, characters.size());
  std::string shown;
  std::string caret;
  for (std::size_t i = at - std::min(at, reach); i < std::min(characters.size(), at + reach); ++i) {
    shown += characters[i];
    if (i < at) caret += characters[i] == "\t" ? '\t' : ' ';
  }
  return fmt::format("{}\n{}^\n", shown, caret);
}

/// Edits that turn one into the other, where swapping two neighbours is one edit and case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

} // namespace

std::string message_at(std::string_view path, std::string_view text, spec_location where,
                       std::string_view severity, std::string_view message) {
  const std::size_t first_end = std::min(message.find('\n'), message.size());
  std::string all = fmt::format("{}:{}:{}: {}: {}\n", path, where.line, where.column, severity,
                                message.substr(0, first_end));
  all += excerpt(line_of(text, where.line), where.column);
  if (first_end + 1 < message.size()) all += fmt::format("{}\n", message.substr(first_end + 1));
  return all;
}

failure describe_failure(const std::exception& error, std::string_view spec_path,
                         std::string_view spec_text) {
  if (const auto* known = dynamic_cast<const user_error*>(&error)) {
    if (known->where && known->where->line > 0 && !spec_path.empty()) {
      return {known->code, message_at(spec_path, spec_text, *known->where, "error", error.what())};
    }
    return {known->code, fmt::format("dcl: error: {}\n", error.what())};
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {exit_code::run_failed, "dcl: error: out of host memory\n"};
  }
  return {exit_code::run_failed,
          fmt::format("dcl: internal error: {}\nThis is a fault in dcl, not in your job.\n",
                      error.what())};
}

std::string closest_name(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 256;
  if (name.size() > longest_compared) return {};
  std::string best;
  std::size_t least = std::max<std::size_t>(name.size() / 3, 1) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > name.size() + least) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance < least && distance < std::max(name.size(), candidate.size())) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_size(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
    bytes /= 1024;
    if (bytes < 1024) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.1f} PiB", bytes / 1024);
}

} // namespace dcl
