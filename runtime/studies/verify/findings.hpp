// The faults that verifying finds, and their wording.
#pragma once

#include <functional>
#include <set>

#include "runtime/studies/verify/declared.hpp"
#include "runtime/studies/verify/rehearsal.hpp"

namespace dcl::verify {

class findings {
public:
  /// `say` is given whole lines. The job outlives it.
  findings(const job_description& job, std::function<void(const std::string&)> say)
      : job_(job), say_(std::move(say)) {}

  /// Whether none of its kind has been reported for that line and pointer.
  [[nodiscard]] bool is_new(const checked_kernel& kernel, const fault& found) const;
  /// `launch` counts the kernel's from 1.
  void report(declared_launch& declared, int64_t launch, const fault& found,
              const std::string& evidence = "");
  /// For what a rehearsal has shown. The likeliest cause comes first.
  void report(declared_launch& declared, int64_t launch, const std::vector<fault>& suspects,
              rehearsal::difference changed);
  [[nodiscard]] int64_t faults() const { return std::ssize(reported_); }

  /// What a thin part of one launch declared through an access, and touched of that.
  void add_sample(const checked_kernel& kernel, int access_index, int64_t declared,
                  int64_t touched);
  void report_wide_clauses() const;

private:
  using key = std::tuple<std::string, std::string, int, fault_kind, int64_t>;
  struct samples {
    std::string pointer;
    int64_t element_bytes = 0;
    int64_t launches = 0;
    int64_t declared = 0;
    int64_t touched = 0;
  };

  static key key_of(const checked_kernel& kernel, const fault& found);
  [[nodiscard]] std::string heading(const checked_kernel& kernel, const access_site* site) const;
  [[nodiscard]] std::string advice(declared_launch& declared, const fault& found);

  const job_description& job_;
  std::function<void(const std::string&)> say_;
  std::set<key> reported_;
  /// By line and column.
  std::map<std::pair<int, int>, samples> samples_;
};

} // namespace dcl::verify
