// Text and figures, as the page shows them.
#pragma once

#include <string>
#include <string_view>

namespace dcl::page {

/// Any text from a file passes through this. It stays text in an element or a quoted attribute,
/// and is shortened if it is very long.
std::string escaped(std::string_view text, int most_letters = 120);

/// "1.25 s", "340 µs".
std::string duration_text(double seconds);
/// "12%", "under 1%".
std::string percent_text(double fraction);
/// "1,048,576".
std::string count_text(double count);
/// "rank 3", "ranks 128–255". `end` is not among them.
std::string ranks_text(std::size_t begin, std::size_t end);

/// One entry of a legend. `style` is a class of the page's, and `label` is markup.
std::string legend_entry(std::string_view style, std::string_view label);

} // namespace dcl::page
