// A spec as a file and as characters.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "dcl/plan/description.hpp"

namespace dcl::dsl {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// The file's text without its byte-order mark. Throws input_error if the file cannot be read, is
/// UTF-16, or is longer than `most_bytes`.
std::string read_text(const std::filesystem::path& file, std::size_t most_bytes);

/// The length of the UTF-8 character that `text` starts with, or 0 if it starts with none.
std::size_t character_length(std::string_view text);

/// The place of each byte, and of the end. Throws input_error at a byte that is not UTF-8 text.
std::vector<spec_location> places_in(std::string_view text);

/// What to tell a user whose `text` starts with a character that has no meaning there, if it is one
/// that editors put in unasked or that does not show. Otherwise "".
std::string stray_character(std::string_view text);

} // namespace dcl::dsl
