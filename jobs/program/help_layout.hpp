// The help that the `dcl` command and built programs print, alike under any version of CLI11.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace dcl::program {

/// The layout of `--help`. Later versions of CLI11 would leave the line of usage with no label, and
/// refill the tables in a footer as prose.
class help_layout : public CLI::Formatter {
public:
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, name, mode) + Formatter::make_footer(app);
  }
  std::string make_footer(const CLI::App* /*app*/) const override { return ""; }
  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = Formatter::make_usage(app, name);
    if (usage.find("Usage:") != std::string::npos) return usage;
    return usage.insert(usage.find_first_not_of('\n'), "Usage: ");
  }
};

} // namespace dcl::program
