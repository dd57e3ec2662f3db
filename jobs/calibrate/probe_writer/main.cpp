// Writes `built_probe`, as C++, to the file that is named. dcl-calibrate opens OpenCL drivers, and
// so cannot have a compiler of its own to make the counting forms.
#include <fmt/os.h>

#include "compiler/base/cpp_text.hpp"
#include "compiler/driver/other_forms.hpp"
#include "compiler/plan/write_description.hpp"
#include "core/errors.hpp"
#include "jobs/calibrate/probe_writer/recipes.hpp"

int main(int argc, char** argv) try {
  using namespace dcl;
  if (argc != 2) throw input_error("give the file to write");
  std::string cases;
  for (int number = 0; number < probes_generated; ++number) {
    const power_probe probe = draw_probe(number);
    const counting_kernel counting = counting_form_of({probe.text}, probe_description());
    if (!counting.obstacle.empty())
      throw internal_error(fmt::format("{}, in\n{}", counting.obstacle, probe.text));
    cases += fmt::format("    case {}: return make({}, {}, {}, {}, {}, {});\n", number,
                         c_string(probe.text), static_cast<int>(probe.data), probe.group_items,
                         probe.groups_for_each_unit, probe.trips, write_counting(counting));
  }
  fmt::output_file(argv[1]).print(R"(#include "dcl/plan/describing.hpp"
#include "jobs/calibrate/power_probe.hpp"

static dcl::power_probe make(const char* text, int data, int items, double groups, int trips,
                             const dcl::counting_kernel& counting) {{
  return {{text, static_cast<dcl::probe_data>(data), items, groups, trips,
          std::make_shared<const dcl::counting_kernel>(counting)}};
}}

dcl::power_probe dcl::built_probe(int number) {{
  switch (number) {{
{}    default: return {{}};
  }}
}}
)",
                                  cases);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
