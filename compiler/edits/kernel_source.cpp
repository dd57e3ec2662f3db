// The stages that a kernel source goes through, in order.
#include "compiler/edits/kernel_source.hpp"

#include <algorithm>
#include <boost/crc.hpp>

#include "compiler/base/build_options.hpp"
#include "compiler/edits/edit_source.hpp"
#include "compiler/opencl_c/call_graph.hpp"
#include "compiler/opencl_c/wide_indices.hpp"
#include "core/errors.hpp"
#include "core/messages.hpp"
#include "dsl/text.hpp"

namespace dcl::edits {

std::string error_in(const std::filesystem::path& path, std::string_view text, std::size_t offset,
                     const std::string& message) {
  if (text.starts_with(dsl::byte_order_mark)) {
    text.remove_prefix(dsl::byte_order_mark.size());
    offset -= std::min(offset, dsl::byte_order_mark.size());
  }
  spec_location where{1, 1};
  for (const char c : text.substr(0, offset)) {
    if (c == '\n') {
      where = {where.line + 1, 1};
    } else if ((static_cast<unsigned char>(c) & 0xC0U) != 0x80U) {
      ++where.column;
    }
  }
  return message_at(path.string(), text, where, "error", message);
}

std::uint32_t checksum_of(std::string text) {
  if (text.starts_with(dsl::byte_order_mark)) text.erase(0, dsl::byte_order_mark.size());
  std::erase(text, '\r');
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return crc.checksum();
}

namespace {

kernel_source source_of(const std::string& name, const opencl_c::preprocessed& expanded,
                        const opencl_c::source_outline& outlined,
                        const base::build_options& options) {
  source_description described{name,
                               edit_for_parts(expanded.text, outlined, options.driver),
                               options.driver,
                               {outlined.extensions.begin(), outlined.extensions.end()}};
  for (const opencl_c::source_file& read : expanded.files)
    described.files.emplace_back(read.name, checksum_of(read.text));
  return {std::move(described), signatures_of(outlined), {expanded.text, options.language}};
}

std::optional<kernel_source> read_from(const dsl::source_request& request,
                                       const std::function<std::string()>& text,
                                       const std::filesystem::path& spec_directory,
                                       std::vector<std::filesystem::path>& files_read,
                                       dsl::diagnostics& found) {
  base::build_options options;
  opencl_c::source_file file{request.path, {}};
  try {
    options = reporting_at(request.options_place,
                           [&] { return base::parse_build_options(request.options); });
    file.text = text();
  } catch (const input_error& error) {
    found.error(error.where.value_or(request.path_place), error.what());
    return std::nullopt;
  }

  const opencl_c::preprocessed expanded =
      preprocess(file, spec_directory / ".", options.preprocessor);
  for (const opencl_c::source_file& read : expanded.files)
    files_read.push_back(spec_directory / read.name);
  const auto reports = [&](const std::vector<opencl_c::source_error>& errors) {
    for (const auto& [where, message] : errors) {
      if (where) {
        const opencl_c::source_file& in = expanded.files[where->file];
        found.error_elsewhere(error_in(spec_directory / in.name, in.text, where->offset, message));
      } else {
        found.error(request.options_place, message);
      }
    }
    return !errors.empty();
  };
  if (reports(expanded.errors)) return std::nullopt;

  const opencl_c::source_outline outlined = outline(expanded, options.language);
  if (reports(outlined.errors)) return std::nullopt;
  return source_of(request.path, expanded, outlined, options);
}

} // namespace

std::optional<kernel_source> read_kernel_source(const dsl::source_request& request,
                                                const std::filesystem::path& spec_directory,
                                                std::vector<std::filesystem::path>& files_read,
                                                dsl::diagnostics& found) {
  const auto text = [&] {
    return dsl::read_text(spec_directory / request.path, opencl_c::most_source_bytes);
  };
  return read_from(request, text, spec_directory, files_read, found);
}

std::optional<kernel_source> read_kernel_text(const dsl::source_request& request,
                                              const std::string& text, dsl::diagnostics& found) {
  std::vector<std::filesystem::path> included;
  return read_from(
      request, [&] { return text; }, "", included, found);
}

kernel_source read_again(const std::string& name, const std::string& text,
                         const std::string& options) {
  const base::build_options parsed = base::parse_build_options(options);
  const opencl_c::preprocessed expanded{text, {}, {}, {}};
  return source_of(name, expanded, outline(expanded, parsed.language), parsed);
}

kernel_source with_wide_indices(const source_description& described,
                                const base::plain_source& plain) {
  const opencl_c::preprocessed wide{
      opencl_c::with_wide_indices(plain.text, plain.language_options), {}, {}, {}};
  const base::build_options options = base::parse_build_options(described.options);
  const opencl_c::source_outline outlined = outline(wide, options.language);
  // A source that cannot be rewritten still has its overflows reported, at a launch.
  kernel_source made = outlined.errors.empty()
                           ? source_of(described.name, wide, outlined, options)
                           : read_again(described.name, plain.text, described.options);
  made.description.files = described.files;
  return made;
}

} // namespace dcl::edits
