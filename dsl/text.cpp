#include "dsl/text.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/errors.hpp"
#include "core/messages.hpp"

namespace dcl::dsl {
namespace {

unsigned byte_at(std::string_view text, std::size_t index) {
  return index < text.size() ? static_cast<unsigned char>(text[index]) : 0U;
}

unsigned code_point(std::string_view character) {
  if (character.size() == 1) return byte_at(character, 0);
  unsigned code = byte_at(character, 0) & (0x7FU >> character.size());
  for (std::size_t i = 1; i < character.size(); ++i) {
    code = (code << 6U) | (byte_at(character, i) & 0x3FU);
  }
  return code;
}

bool is_utf16(std::string_view text) {
  const bool has_mark = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
  const auto is_zero = [&](std::size_t i) { return text[i] == '\0'; };
  return has_mark || (text.size() >= 4 && is_zero(0) != is_zero(1) && is_zero(0) == is_zero(2) &&
                      is_zero(1) == is_zero(3));
}

} // namespace

std::string read_text(const std::filesystem::path& file, std::size_t most_bytes) {
  const auto refusal = [&](std::string_view why) {
    return input_error(fmt::format("cannot read '{}': {}", file.string(), why));
  };
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  std::array<char, 1U << 16U> chunk{};
  while (stream && text.size() <= most_bytes) {
    stream.read(chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(stream.gcount()));
  }
  if (text.size() > most_bytes) {
    throw refusal("it is longer than the limit of " + byte_size(static_cast<double>(most_bytes)));
  }
  if (!stream.eof()) throw refusal(std::generic_category().message(errno));
  if (is_utf16(text)) throw refusal("it is UTF-16; save it as UTF-8");
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

std::size_t character_length(std::string_view text) {
  const unsigned lead = byte_at(text, 0);
  if (lead < 0x80U) return text.empty() ? 0 : 1;
  if (lead < 0xC2U || lead > 0xF4U) return 0;
  const std::size_t length = 2U + (lead >= 0xE0U ? 1U : 0U) + (lead >= 0xF0U ? 1U : 0U);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte_at(text, i) & 0xC0U) != 0x80U) return 0;
  }
  constexpr std::array<unsigned, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const unsigned code = code_point(text.substr(0, length));
  const bool is_surrogate = code >= 0xD800U && code <= 0xDFFFU;
  return code < least[length] || code > 0x10FFFFU || is_surrogate ? 0 : length;
}

std::vector<spec_location> places_in(std::string_view text) {
  std::vector<spec_location> places;
  places.reserve(text.size() + 1);
  spec_location next{1, 1};
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) {
      throw input_error(
          fmt::format("byte 0x{:02X} is not UTF-8; save the spec as UTF-8", byte_at(text, 0)),
          next);
    }
    if (text[0] == '\r' && text.size() > 1 && text[1] != '\n' && text[1] != '\r') {
      throw input_error("this line ends in CR alone; save the spec with LF or CRLF line ends",
                        next);
    }
    places.insert(places.end(), length, next);
    next = text[0] == '\n' ? spec_location{next.line + 1, 1}
                           : spec_location{next.line, next.column + 1};
    text.remove_prefix(length);
  }
  places.push_back(next);
  return places;
}

std::string stray_character(std::string_view text) {
  const std::string_view character = text.substr(0, character_length(text));
  if (character.empty()) return {};
  const unsigned code = code_point(character);
  if (code >= 0x20U && code < 0x7FU) return {};
  if (code >= 0x2018U && code <= 0x201FU) {
    return fmt::format("{} is a typographic quote; write a plain \"", character);
  }
  if ((code >= 0x2010U && code <= 0x2015U) || code == 0x2212U) {
    return fmt::format("{} is a typographic dash; write a plain -", character);
  }
  if (code == 0xA0U) return "this is a no-break space; write a plain space";
  return fmt::format("character U+{:04X} is allowed only in strings and comments", code);
}

} // namespace dcl::dsl
