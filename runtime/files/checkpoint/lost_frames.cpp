#include "runtime/files/checkpoint/lost_frames.hpp"

#include <fmt/ranges.h>

namespace dcl::checkpoint {

std::vector<span> frames_in(const output::stored_dataset& data, const std::set<int64_t>& segments) {
  std::vector<span> found;
  span frames;
  for (const output::stored_dataset::piece& piece : data.pieces) {
    frames = {frames.end, frames.end + std::max<int64_t>(piece.frames, 1)};
    if (!segments.contains(piece.segment)) continue;
    if (found.empty() || found.back().end != frames.begin) found.push_back(frames);
    found.back().end = frames.end;
  }
  return found;
}

std::string describe_contents(const output::stored_datasets& datasets,
                              const std::set<int64_t>& segments) {
  std::vector<std::string> parts;
  for (const auto& [path, data] : datasets) {
    const std::string name = path.substr(1);
    for (const span frames : frames_in(data, segments)) {
      parts.push_back(!data.frames         ? fmt::format("the dataset '{}'", name)
                      : frames.size() == 1 ? fmt::format("frame {} of '{}'", frames.begin, name)
                                           : fmt::format("frames {} to {} of '{}'", frames.begin,
                                                         frames.end - 1, name));
    }
  }
  constexpr std::size_t most_listed = 40;
  if (parts.size() > most_listed) {
    parts[most_listed] = fmt::format("and {} more", parts.size() - most_listed);
    parts.resize(most_listed + 1);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

} // namespace dcl::checkpoint
