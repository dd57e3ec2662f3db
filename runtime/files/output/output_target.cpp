#include "runtime/files/output/output_target.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "runtime/files/io/unfinished_files.hpp"
#include "runtime/files/output/output_file.hpp"
#include "runtime/files/output/xdmf.hpp"

namespace dcl::output {
namespace {

namespace fs = std::filesystem;

bool must_be_spared(const output_name& name) {
  std::error_code absent;
  return name.is_protected && fs::is_regular_file(name.path, absent) &&
         !fs::is_empty(name.path, absent) && !output_file::is_output(name.path);
}

} // namespace

fs::path output_target::check(const output_name& name, std::string_view draft_prefix) {
  const io::staged_file trial(name.path, "the output", name.kept, draft_prefix);
  if (!must_be_spared(name)) return trial.target();
  throw input_error(
      fmt::format("cannot write the output {}: that would replace a file that dcl did not write\n"
                  "Move that file, or name the output with --output.",
                  name.path));
}

output_target::output_target(comm::network& ranks, output_name name,
                             const std::optional<fs::path>& checkpoints)
    : ranks_(ranks), name_(std::move(name)) {
  if (ranks.rank() == 0) {
    // The job that holds this folder is the only one whose drafts have this prefix.
    if (checkpoints)
      draft_prefix_ += fmt::format("{:016x}-", hash_value(fs::weakly_canonical(*checkpoints)));
    const fs::path target = check(name_, draft_prefix_);
    constexpr std::size_t longest_stem = 240;
    lock_.emplace(target.parent_path() /
                      ("." + target.filename().string().substr(0, longest_stem) + ".dcl-lock"),
                  "cannot write " + title());
    if (checkpoints) io::staged_file::remove_drafts_in(target.parent_path(), draft_prefix_);
    folder_ = target.parent_path();
  }
  folder_ = ranks.broadcast(folder_);
  if (std::error_code unseen; !fs::exists(folder_, unseen)) {
    throw input_error(
        fmt::format("cannot write {}: rank {} does not see its folder\n"
                    "The output must be on a file system that all nodes share.",
                    title(), ranks.rank()));
  }
}

fs::path output_target::stage() {
  if (ranks_.rank() == 0) staged_.emplace(name_.path, "the output", name_.kept, draft_prefix_);
  return ranks_.broadcast(staged_ ? staged_->draft().string() : "");
}

bool output_target::stage_by_moving(const fs::path& file) {
  const fs::path draft = stage();
  std::error_code fault;
  if (ranks_.rank() == 0) fs::rename(file, draft, fault);
  if (fault) staged_.reset();
  if (fault && fault != std::errc::cross_device_link)
    throw run_error(fmt::format("cannot write {}: {}", title(), fault.message()));
  return ranks_.broadcast(fault ? "" : "moved") == "moved";
}

void output_target::publish(const stored_datasets& datasets) {
  if (!staged_) return;
  try {
    lock_->check();
    if (must_be_spared(name_)) {
      throw run_error(fmt::format(
          "cannot write {}: a file that dcl did not write has taken its name", title()));
    }
  } catch (const run_error& error) {
    io::forget_unfinished_file(staged_->draft());
    throw run_error(
        fmt::format("{}\nThe whole result is in {}.", error.what(), staged_->draft().string()));
  }
  staged_->publish();
  write_xdmf_beside(name_.path, datasets, name_.kept, draft_prefix_);
}

} // namespace dcl::output
