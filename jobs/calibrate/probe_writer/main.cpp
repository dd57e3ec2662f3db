// Writes `built_probe`, as C++, to the file that is named. dcl-calibrate opens OpenCL drivers, and
// so cannot have a compiler of its own to make the counting forms.
#include <fmt/os.h>

#include "compiler/base/cpp_text.hpp"
#include "compiler/driver/other_forms.hpp"
#include "compiler/emitter/write_description.hpp"
#include "core/errors.hpp"
#include "jobs/calibrate/probe_writer/recipes.hpp"

int main(int argc, char** argv) try {
  using namespace dcl;
  if (argc != 2) throw input_error("give the file to write");
  std::string cases;
  for (int number = 0; number < calibrate::probes_generated; ++number) {
    const calibrate::power_probe probe = probe_writer::draw_probe(number);
    const counting_kernel counting =
        driver::counting_form_of({probe.text}, calibrate::probe_description());
    if (!counting.obstacle.empty())
      throw internal_error(fmt::format("{}, in\n{}", counting.obstacle, probe.text));
    cases +=
        fmt::format("    case {}: return make({}, {}, {}, {}, {}, {});\n", number,
                    base::c_string(probe.text), static_cast<int>(probe.data), probe.group_items,
                    probe.groups_for_each_unit, probe.trips, emitter::write_counting(counting));
  }
  fmt::output_file(argv[1]).print(R"(#include "dcl/plan/describing.hpp"
#include "jobs/calibrate/power_probe.hpp"

static dcl::calibrate::power_probe make(const char* text, int data, int items, double groups, int trips,
                             const dcl::counting_kernel& counting) {{
  return {{text, static_cast<dcl::calibrate::probe_data>(data), items, groups, trips,
          std::make_shared<const dcl::counting_kernel>(counting)}};
}}

dcl::calibrate::power_probe dcl::calibrate::built_probe(int number) {{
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
