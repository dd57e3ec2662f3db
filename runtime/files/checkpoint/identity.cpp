#include "runtime/files/checkpoint/identity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/files/inputs/dataset_slice.hpp"
#include "runtime/planning/regions/value_source.hpp"

namespace dcl::checkpoint {
namespace {

using files = std::vector<job_identity::file>;

/// A file may have been moved or renamed. Its place among the others counts, since the first input
/// that has a dataset wins.
void compare(const files& saved, const files& now, const char* kind,
             std::vector<std::string>& refusals) {
  for (std::size_t i = 0; i < std::max(saved.size(), now.size()); ++i) {
    if (i >= now.size()) {
      refusals.push_back(fmt::format("it also had the {} {}", kind, saved[i].name));
    } else if (i >= saved.size()) {
      refusals.push_back(fmt::format("it did not have the {} {}", kind, now[i].name));
    } else if (saved[i].contents != now[i].contents) {
      refusals.push_back(
          saved[i].name == now[i].name
              ? fmt::format("the {} {} has changed", kind, now[i].name)
              : fmt::format("the {} {} differs from its {}", kind, now[i].name, saved[i].name));
    }
  }
}

/// Of the items as they are stored, whatever slice or order a load takes them in.
file_digest digest_of_values(comm::network& ranks, const std::shared_ptr<inputs::dataset>& whole) {
  inputs::dataset_slice values(whole, false, {});
  const int64_t items = volume(whole->extents);
  const auto item_bytes = static_cast<int64_t>(whole->item.bytes);
  const int64_t portion = regions::portion_of(whole->item.bytes);
  file_digest own{items * item_bytes};
  std::vector<std::byte> bytes;
  for (int64_t at = ranks.rank() * portion; at < items; at += ranks.size() * portion) {
    const int64_t count = std::min(portion, items - at);
    bytes.resize(count * item_bytes);
    values.read({{at, count}}, bytes.data());
    own.checksum ^= crc_share(bytes, (items - at - count) * item_bytes);
  }
  return digest_of_shares(ranks, own).value();
}

} // namespace

job_identity identify(comm::network& ranks, const job_description& job, const inputs::inputs& files,
                      const std::vector<output::parameter_value>& parameters) {
  job_identity identity{job.spec_text, {}, {}, {}};
  std::erase_if(identity.spec, [](char c) { return c == '\r' || c == '\0'; });
  for (const source_description& source : job.sources) {
    for (const auto& [name, checksum] : source.files)
      identity.kernel_files.push_back({name, {0, checksum}});
  }
  for (const auto& [dataset, path] : files.named_paths()) {
    std::optional<file_digest> contents = digest_together(ranks, path);
    if (!contents) throw input_error(fmt::format("not every rank can read all of {}", path));
    // The same file for another dataset is another input.
    contents->checksum ^= crc_share(std::as_bytes(std::span(dataset)), 0);
    identity.inputs.push_back(
        {dataset.empty() ? path : fmt::format("{}={}", dataset, path), *contents});
  }
  for (const load_description& load : job.loads) {
    if (const std::shared_ptr<inputs::dataset> found = files.linked_dataset(load))
      identity.inputs.push_back(
          {fmt::format("dataset '{}'", load.dataset), digest_of_values(ranks, found)});
  }
  // The reversed order is not recorded, since checkpoints from before there was a choice have it.
  const std::map<std::string, bool>& orders = files.matlab_orders();
  const bool keeps_others = orders.contains("") && orders.at("");
  for (const auto& [dataset, keeps_indices] : orders) {
    if (keeps_indices == (keeps_others && !dataset.empty())) continue;
    const std::string option =
        fmt::format("option --matlab-order {}{}{}", dataset, dataset.empty() ? "" : "=",
                    keeps_indices ? "same" : "reversed");
    identity.inputs.push_back({option, {0, crc_share(std::as_bytes(std::span(option)), 0)}});
  }
  files.require_unchanged();
  for (const output::parameter_value& parameter : parameters)
    identity.parameters[parameter.name] = parameter.value;
  return identity;
}

identity_changes changes_between(const job_identity& saved, const job_identity& now,
                                 const job_description& job) {
  identity_changes found;
  if (saved.spec != now.spec) {
    const auto differs = std::ranges::mismatch(now.spec, saved.spec).in1;
    found.refusals.push_back(fmt::format("the spec {} differs from its own, first on line {}",
                                         job.spec_path,
                                         1 + std::count(now.spec.begin(), differs, '\n')));
    return found;
  }
  compare(saved.kernel_files, now.kernel_files, "kernel file", found.refusals);
  compare(saved.inputs, now.inputs, "input", found.refusals);
  for (const parameter_description& parameter : job.parameters) {
    const number before = saved.parameters.at(parameter.name);
    const number after = now.parameters.at(parameter.name);
    if (before == after) continue;
    const bool is_greater = after.is_real() ? after.as_real() > before.as_real()
                                            : after.as_integer() > before.as_integer();
    if (parameter.bounded_loop != 0 && is_greater) {
      found.raised.emplace(parameter.bounded_loop, parameter.name);
      continue;
    }
    found.refusals.push_back(fmt::format(
        "it has {0}={1}, and this run has {0}={2}{3}", parameter.name, format(before),
        format(after), parameter.bounded_loop != 0 ? ", but that can only be raised" : ""));
  }
  return found;
}

} // namespace dcl::checkpoint
