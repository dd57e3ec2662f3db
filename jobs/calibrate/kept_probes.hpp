// The probes that `dcl calibrate` runs: one from each cluster that bench/energy finds among all.
#pragma once

#include <array>

namespace dcl::calibrate {

constexpr std::array kept_probes{
    168, 235, 193, 11,  112, 84,  101, 42,  135, 94, 105, 174, 7,   178, 78,  2,
    60,  77,  22,  13,  175, 187, 129, 127, 213, 69, 92,  222, 232, 45,  173, 200,
    219, 183, 226, 154, 158, 21,  74,  237, 59,  34, 89,  147, 121, 164, 116, 169,
    71,  70,  151, 233, 33,  119, 50,  27,  228, 58, 184, 239, 203, 98,  171, 216,
    139, 142, 102, 206, 124, 230, 189, 56,  115, 51, 47,  118, 109, 3,   181, 75,
    18,  88,  23,  196, 160, 54,  176, 145, 191, 82, 180, 204, 106, 211, 137, 67};

} // namespace dcl::calibrate
