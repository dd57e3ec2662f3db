#include "runtime/files/output/xdmf.hpp"

#include <fmt/ranges.h>

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <fstream>

#include "core/errors.hpp"
#include "core/scalars.hpp"
#include "runtime/files/io/staged_file.hpp"

namespace dcl::output {
namespace {

constexpr std::string_view heading = "<?xml version=\"1.0\"?>\n<!-- Written by dcl, format ";
constexpr int format_version = 1;

using named_datasets = std::vector<std::pair<std::string, const stored_dataset*>>;

std::string escaped(const std::string& text) {
  return boost::property_tree::xml_parser::encode_char_entities(text);
}
std::string spaced(const shape& values) { return fmt::to_string(fmt::join(values, " ")); }

bool is_grid(const stored_dataset& data) {
  return (data.extents.size() == 2 || data.extents.size() == 3) && volume(data.extents) > 0 &&
         data.element.fields.empty() && data.element.component != scalar::f16;
}

std::string data_item(const std::string& file, const std::string& name, const stored_dataset& data,
                      int64_t frame) {
  const scalar type = data.element.component;
  const char* kind = is_real(type)         ? "Float"
                     : bytes_of(type) == 1 ? (is_unsigned(type) ? "UChar" : "Char")
                     : is_unsigned(type)   ? "UInt"
                                           : "Int";
  const shape one = data.item_extents();
  const auto in_file = [&](const std::string& extents) {
    return fmt::format(
        R"(<DataItem Format="HDF" NumberType="{}" Precision="{}" Dimensions="{}">{}:{}</DataItem>)",
        kind, bytes_of(type), extents, escaped(file), escaped(name));
  };
  // ParaView misreads a field that has fewer dimensions than its grid.
  const std::string on_grid = (data.extents.size() == 2 ? "1 " : "") + spaced(one);
  if (!data.frames) return in_file(on_grid);
  return fmt::format(
      R"(<DataItem ItemType="HyperSlab" Dimensions="{6}"><DataItem Format="XML" Dimensions="3 {1}">{2} {3} {4} 1 {0}</DataItem>{5}</DataItem>)",
      spaced(one), one.size() + 1, frame, spaced(shape(one.size(), 0)),
      spaced(shape(one.size() + 1, 1)), in_file(fmt::format("{} {}", *data.frames, spaced(one))),
      on_grid);
}

std::string grid(const std::string& file, const shape& extents, const named_datasets& fields,
                 std::optional<int64_t> frame) {
  // A plane is a volume that is one point thick, which keeps it in x and y.
  shape points = extents;
  points.insert(points.begin(), 3 - extents.size(), 1);
  std::string text =
      fmt::format("<Grid Name=\"{}\" GridType=\"Uniform\">\n", fmt::join(extents, "x"));
  if (frame) text += fmt::format("  <Time Value=\"{}\"/>\n", *frame);
  text += fmt::format(
      "  <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"{}\"/>\n"
      "  <Geometry GeometryType=\"ORIGIN_DXDYDZ\"><DataItem Format=\"XML\" Dimensions=\"3\">0 0 "
      "0</DataItem>"
      "<DataItem Format=\"XML\" Dimensions=\"3\">1 1 1</DataItem></Geometry>\n",
      spaced(points));
  for (const auto& [name, data] : fields) {
    const int lanes = data->element.lanes;
    text += fmt::format(
        "  <Attribute Name=\"{}\" AttributeType=\"{}\" Center=\"Node\">{}</Attribute>\n",
        escaped(name.substr(1)),
        lanes == 1   ? "Scalar"
        : lanes <= 3 ? "Vector"
                     : "Matrix",
        data_item(file, name, *data, frame.value_or(0)));
  }
  return text + "</Grid>\n";
}

/// Datasets of one shape, and with as many frames, are the fields of one grid.
std::string grids(const std::string& file, const stored_datasets& datasets) {
  std::map<std::pair<std::optional<int64_t>, shape>, named_datasets> alike;
  for (const auto& [name, data] : datasets) {
    if (is_grid(data)) alike[{data.frames, data.extents}].emplace_back(name, &data);
  }
  std::string text;
  for (const auto& [key, fields] : alike) {
    const auto& [frames, extents] = key;
    if (!frames) {
      text += grid(file, extents, fields, std::nullopt);
      continue;
    }
    text += fmt::format(
        "<Grid Name=\"{} frames of {}\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
        *frames, fmt::join(extents, "x"));
    for (int64_t frame = 0; frame < *frames; ++frame) text += grid(file, extents, fields, frame);
    text += "</Grid>\n";
  }
  return text;
}

} // namespace

void write_xdmf_beside(const std::string& output_path, const stored_datasets& datasets,
                       const std::vector<std::string>& kept, std::string_view draft_prefix) try {
  const std::filesystem::path path = std::filesystem::path(output_path).replace_extension(".xdmf");
  const std::string body = grids(std::filesystem::path(output_path).filename(), datasets);
  std::string start(heading);
  if (std::ifstream earlier{path};
      earlier && (!earlier.read(start.data(), std::ssize(start)) || start != heading)) {
    if (body.empty()) return;
    throw run_error(fmt::format("{} is left as it is, since dcl did not write it", path.string()));
  }
  if (body.empty()) {
    std::error_code absent;
    std::filesystem::remove(path, absent);
    return;
  }
  io::staged_file(path, "the XDMF file", kept, draft_prefix)
      .publish(fmt::format("{}{} -->\n<Xdmf Version=\"2.0\">\n<Domain>\n{}</Domain>\n</Xdmf>\n",
                           heading, format_version, body));
} catch (const user_error& error) {
  fmt::print(stderr, "dcl: warning: {}\n", error.what());
}

} // namespace dcl::output
