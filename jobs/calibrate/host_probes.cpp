#include <fstream>

#include "jobs/calibrate/probes.hpp"
#include "runtime/files/io/staged_file.hpp"
#include "runtime/planning/planner/no_inspection.hpp"
#include "runtime/planning/planner/planner.hpp"
#include "runtime/platform/node/host_pages.hpp"

namespace dcl::calibrate {

/// A five-point stencil on a grid that shrinks, so that no launch is like an earlier one.
double measure_planning() {
  const kernel_description stencil{
      "stencil",
      0,
      {{"from", passing::global_pointer, {}}, {"to", passing::global_pointer, {}}},
      {},
      16};
  meta touched(stencil, per::item);
  const expr x = meta::id(0);
  const expr y = meta::id(1);
  touched.reads("from", {meta::through(y - 1, y + 1), x});
  touched.reads("from", {y, meta::through(x - 1, x + 1)});
  touched.writes("to", {y, x});

  constexpr int workers = 16;
  int64_t side = 4096;
  planner::no_inspection nobody;
  planner::planner rank(std::make_shared<planner::team>(std::vector<int64_t>(workers, 1)),
                        {worker_id{workers / 2}}, nobody);
  std::vector buffers{rank.add_buffer({side, side}, 4), rank.add_buffer({side, side}, 4)};
  const kernel_id kernel =
      rank.add_kernel({stencil.name, {"from", "to"}, touched.finish(), true, 16});
  return median_seconds(15, [&] {
    side -= workers;
    std::swap(buffers[0], buffers[1]);
    rank.launch({kernel, {.dimensions = 2, .global = {side, side, 1}}, buffers, {}});
  });
}

/// Through the system's cache, as a run's `seconds` are, which end before the output is synced.
std::optional<forecast::machine::file_figures> measure_files(const std::filesystem::path& folder) {
  std::vector<char> bytes(1 << 24, 1);
  std::array<double, 3> writing{};
  std::array<double, 3> reading{};
  for (std::size_t trial = 0; trial < writing.size(); ++trial) {
    const io::staged_file scratch(folder / "dcl-calibration", "a file to time", {});
    std::fstream file(scratch.draft(), std::ios::in | std::ios::out | std::ios::binary);
    writing[trial] = seconds_for([&] { file.write(bytes.data(), std::ssize(bytes)).flush(); });
    // A rank reads into memory that it has not touched before.
    node::host_pages fresh(0);
    std::byte* to = fresh.cover({0, std::ssize(bytes)});
    reading[trial] =
        seconds_for([&] { file.seekg(0).read(reinterpret_cast<char*>(to), std::ssize(bytes)); });
    if (!file) return std::nullopt;
  }
  std::ranges::sort(writing);
  std::ranges::sort(reading);
  const auto size = static_cast<double>(bytes.size());
  return forecast::machine::file_figures{size / reading[1], size / writing[1]};
}

} // namespace dcl::calibrate
