#include "jobs/page/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/messages.hpp"
#include "jobs/page/markup.hpp"

namespace dcl::page {
namespace {

constexpr const char* kernels_cause = "The kernels";

finding about_kernels(const run_use& use) {
  finding found{use.mean.kernels, kernels_cause, "The devices are at work.",
                "More ranks or faster devices should help, and <code>dcl plan</code> says how many "
                "are worth asking for."};
  if (use.kernel_seconds == 0) return found;
  const saved_report::kernel& longest = use.kernels.front();
  found.evidence =
      fmt::format("<code>{}</code> takes {} of the devices' working time.", escaped(longest.name),
                  percent_text(longest.seconds / use.kernel_seconds));
  if (longest.name == "dcl_copy") {
    found.advice =
        "That kernel copies between slices. Use <code>swap</code> where it would do, or let a "
        "kernel read the slice where it lies.";
  } else if (longest.name == "dcl_pack") {
    found.advice =
        "That kernel gathers scattered elements for messages. Lay the buffer out so that what "
        "other ranks read is contiguous.";
  } else if (longest.name == "dcl_sum" || longest.name == "dcl_extremes") {
    found.advice =
        "That kernel serves <code>sum</code>, <code>min</code> and <code>max</code>. Take them "
        "less often, or of partial results that a kernel has made.";
  } else {
    found.advice += " Otherwise that is the kernel to tune.";
  }
  return found;
}

finding about_balance(const run_use& use, double seconds) {
  const double most = use.by_rank[use.busiest].work();
  const double least = use.by_rank[use.idlest].work();
  return {seconds, "Uneven work",
          fmt::format("Rank {} works for {}, an average rank for {} and rank {} for {}. The others "
                      "wait for the busiest.",
                      use.busiest, duration_text(most), duration_text(use.mean.work()), use.idlest,
                      duration_text(least)),
          least < 0.1 * most
              ? "Some ranks have almost nothing to do. Run with <code>--strict</code> to find a "
                "launch that cannot be cut, and use fewer ranks if launches have few groups."
              : "See whether the busiest rank has a slower device or shares it. Leave out "
                "<code>--fixed-plan</code>, so that cuts follow the work, and see where it lies "
                "with <code>--counters</code>."};
}

finding about_network(const saved_report& report, double seconds) {
  double messages = 0;
  for (const saved_report::rank& rank : report.per_rank) messages += rank.messages_sent;
  if (messages == 0) {
    return {seconds, "Waiting for other ranks",
            "No buffer's data crosses between ranks, so they wait at sums, at values read from "
            "buffers, or at the end.",
            "Take <code>sum</code>, <code>min</code> and <code>max</code> less often, and see that "
            "no two ranks share a core."};
  }
  const auto ranks = static_cast<double>(report.per_rank.size());
  const double size = report.bytes_sent / messages;
  const std::string traffic = fmt::format("An average rank sends {} messages of about {} each",
                                          count_text(messages / ranks), byte_size(size));
  // On common networks, a message of this size takes about twice as long as an empty one.
  constexpr double small_message = 64 << 10;
  // In bytes a second. No cluster's network is that slow.
  constexpr double trickle = 1e7;
  if (size >= small_message && report.bytes_sent / ranks > trickle * seconds) {
    return {
        seconds, "The volume of messages",
        fmt::format("{}, which is {} for each second of the run.", traffic,
                    byte_size(report.seconds > 0 ? report.bytes_sent / ranks / report.seconds : 0)),
        "<code>dcl plan</code> names the clause that causes each launch's bytes: narrow it if it "
        "claims more than the kernel reads, and use <code>overwrites</code> where old values are "
        "not needed. Otherwise use fewer nodes, or a faster network."};
  }
  // Far more than a cluster's network takes for a small message.
  constexpr double long_wait = 2e-3;
  if (const double each = seconds * ranks / messages; each > long_wait) {
    return {
        seconds, "Waiting for other ranks",
        fmt::format("{}, and waits {} for each. That is too long to be a network's latency, so "
                    "ranks take turns to be the slowest, or wait at sums.",
                    traffic, duration_text(each)),
        "See that no rank shares its cores or its device with other work. If the costly part of a "
        "launch moves from step to step, use fewer ranks. A trace shows what each wait is for."};
  }
  const double depth = report.halo_depth.value_or(1);
  return {
      seconds, "The latency of messages",
      fmt::format("{}. At that size their number matters more than their bytes.{}", traffic,
                  depth > 1 ? fmt::format(" Halos are already {} deep.", count_text(depth)) : ""),
      fmt::format("Use fewer ranks or a larger problem, so that each step has more work, and take "
                  "sums less often.{}",
                  depth > 1 ? ""
                            : " If the job has <code>--fixed-plan</code>, leave that out, so that "
                              "halos may be exchanged less often.")};
}

finding about_host(const saved_report& report, const run_use& use) {
  finding found{use.mean.rest, "The host's work between kernels", "", ""};
  const double each = use.mean.rest / std::max(report.launches, 1.0);
  if (report.launches_planned > 100 && report.launches_planned > report.launches / 10) {
    found.evidence = fmt::format("{} of the {} launches were planned afresh, and not replayed.",
                                 count_text(report.launches_planned), count_text(report.launches));
    found.advice =
        "A launch is replayed when its sizes, and the arguments that its meta-function uses, come "
        "round again. Keep the loop's counter out of both where you can.";
  } else if (report.launches >= 100 && each < 100e-6) {
    found.evidence =
        fmt::format("A launch has {} of kernel time, and {} go by around it.",
                    duration_text(use.mean.kernels / report.launches), duration_text(each));
    found.advice =
        "Give each launch more work: use a larger problem or fewer ranks, or join kernels that "
        "follow one another.";
  } else if (report.seconds < 2) {
    found.evidence =
        "So short a run is mostly costs that come once: planning, allocating memory, and the "
        "driver's work at a kernel's first launch.";
    found.advice = "Measure a longer run.";
  } else {
    found.evidence =
        "The report does not divide this time. It holds planning, reading index buffers, copies to "
        "and from the devices, and time lost to other programs.";
    found.advice =
        "Open a trace in Perfetto, and see what surrounds the gaps in the device's lane.";
  }
  return found;
}

} // namespace

std::vector<finding> findings_of(const saved_report& report, const run_use& use) {
  const double uneven =
      std::clamp(use.by_rank[use.busiest].work() - use.mean.work(), 0.0, use.mean.waiting);
  std::vector<finding> all{
      about_kernels(use),
      about_balance(use, uneven),
      about_network(report, use.mean.waiting - uneven),
      {use.mean.files, "Loading and storing",
       "Ranks are reading inputs, filling buffers from formulas, or writing the output.",
       "Store or append less often, or only a slice. Make first values with a kernel, and keep "
       "files on a fast file system."},
      {use.mean.checkpoints, "Pauses for checkpoints",
       fmt::format("The job paused for {}.", counted(std::ssize(report.checkpoints), "checkpoint")),
       "Raise <code>--checkpoint-every</code>, or <code>--checkpoint-memory</code> so that more is "
       "written in the background."},
      about_host(report, use)};
  std::ranges::stable_sort(all, std::greater(), &finding::seconds);
  // Work is no fault, and more ranks would only add to a cause that outweighs it.
  all.erase(std::remove_if(all.begin() + 1, all.end(),
                           [](const finding& f) { return f.cause == kernels_cause; }),
            all.end());
  while (all.size() > 1 && use.share(all.back().seconds) < 0.1) all.pop_back();
  return all;
}

} // namespace dcl::page
