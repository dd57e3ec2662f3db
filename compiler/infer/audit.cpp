#include "compiler/infer/audit.hpp"

#include <utility>

#include "compiler/infer/buffer_uses.hpp"
#include "compiler/infer/conditions.hpp"
#include "compiler/infer/coverage.hpp"

namespace dcl::infer {
namespace {

bool is_merged(const written_clause& one) {
  return one.word == "scatters" || one.word.starts_with("reduces");
}

bool depends_on_data(const situation& one) {
  const auto has_data = [](const poly& value) {
    return value.has(kinds(kind::unknown, kind::element));
  };
  return !one.index || has_data(*one.index) || std::ranges::any_of(one.guards, has_data);
}

/// The greatest size that divides an element's, and the size and offset of every store.
std::uint32_t bytes_of_stores(const buffer_use& use, const std::optional<type>& element) {
  wide bytes = element ? static_cast<wide>(element->bytes) : 1;
  for (const access* one : use.accesses) {
    if (one->does == access::act::load) continue;
    wide step = 0;
    for (const term& part : one->address.terms()) {
      if (!poly(std::vector{part}).has(kinds(kind::address)))
        step = common_divisor(step, part.scale);
    }
    // OpenCL aligns a scalar to its size, whatever is known of its address.
    const wide aligned = one->bytes <= 8 ? one->bytes : common_divisor(one->bytes, step);
    bytes = common_divisor(bytes, aligned);
  }
  return static_cast<std::uint32_t>(bytes);
}

class pointer_auditor {
public:
  pointer_auditor(const kernel_summary& summary, const written_function& written, launches& kernel,
                  std::size_t parameter, const buffer_use& use,
                  const std::set<std::size_t>& dropped)
      : summary_(summary), written_(written), kernel_(kernel), parameter_(parameter), use_(use) {
    for (const written_clause& one : written.clauses) {
      if (one.parameter == parameter && !(one.implied_by && dropped.contains(*one.implied_by)))
        clauses_.push_back(one);
    }
  }

  pointer_audit run(const std::vector<access>& accesses, inferred_function& fallback) {
    const std::string plain_word = plain_word_for(summary_, parameter_);
    made_.store_bytes = bytes_of_stores(use_, kernel_.buffers[parameter_].element);
    made_.reduced_as = use_.reduced_as(kernel_.buffers[parameter_].element);
    if (!plain_word.empty())
      made_.talk =
          use_.why_groups_may_talk(declared().name, std::ranges::any_of(clauses_, is_merged));
    choose_words();
    try {
      std::vector<std::vector<poly>> assumed(fallback.assumed.size());
      prove(accesses, assumed);
      tidy_assumptions(assumed[parameter_], summary_, kernel_);
      fallback.assumed[parameter_] = assumed[parameter_];
    } catch (const too_complex&) {
      made_.words.try_emplace("overwrites", "writes");
      made_.doubts_reads = !covers_all(false);
      made_.doubts_writes = plain_word == "writes" && !covers_all(true);
      made_.is_regular = false;
    }
    made_.is_refuted =
        made_.is_refuted || (made_.doubts_writes && clauses_for(true).empty()) || clauses_.empty();
    const auto merged = std::ranges::find_if(clauses_, is_merged);
    fallback.widest_words[parameter_] = merged != clauses_.end() ? merged->word : plain_word;
    return made_;
  }

private:
  [[nodiscard]] const kernel_parameter& declared() const {
    return kernel_.kernel.parameters[parameter_];
  }

  void choose_words() {
    const bool merges = std::ranges::any_of(clauses_, is_merged);
    const bool has_atomics = std::ranges::any_of(
        use_.accesses, [](const access* one) { return one->does == access::act::atomic; });
    const bool talks =
        !made_.talk.empty() && (has_atomics || !written_.racing.contains(parameter_) ||
                                summary_.loop_enders.contains(parameter_));
    made_.is_refuted =
        (talks && (merges || declared().read_only)) ||
        (written_.index_buffers.contains(parameter_) && !use_.only(access::act::load));
    for (written_clause& one : clauses_) {
      std::string word = one.word;
      if (merges && !use_.accesses.empty() && use_.is_reduced()) {
        word = reduction_word(*use_.accesses[0]->combined);
      } else if (word.starts_with("reduces") && !use_.accesses.empty()) {
        // A part must start from the true values to tell what a plain store has changed.
        word = "scatters";
      } else if (talks && !merges) {
        // Parts may then share no element at all.
        word = "writes";
      }
      if (word != one.word) made_.words[std::exchange(one.word, word)] = word;
    }
  }

  [[nodiscard]] std::vector<written_clause> clauses_for(bool changes) const {
    std::vector<written_clause> chosen = clauses_;
    std::erase_if(chosen, [&](const written_clause& one) { return changes && !one.changes(); });
    return chosen;
  }

  [[nodiscard]] bool covers_all(bool changes) const {
    return std::ranges::any_of(clauses_for(changes), names_everything);
  }

  void prove(const std::vector<access>& accesses, std::vector<std::vector<poly>>& assumed) {
    const bool overwrites = std::ranges::count(clauses_, "overwrites", &written_clause::word) > 0;
    std::vector<situation> stores;
    for (const access& touched : accesses) {
      const bool changes = touched.does != access::act::load;
      if (!holds(touched.parameters, parameter_) || (covers_all(changes) && !overwrites)) continue;
      for (situation& one : situations_of(touched, summary_, kernel_, assumed)) {
        if (one.parameter != parameter_) continue;
        made_.is_regular = made_.is_regular && !depends_on_data(one);
        bool& doubts = changes ? made_.doubts_writes : made_.doubts_reads;
        doubts = doubts || !is_covered(one, clauses_for(changes));
        if (changes) stores.push_back(std::move(one));
      }
    }
    if (overwrites && !keeps_promise(std::move(stores), assumed[parameter_]))
      made_.words.try_emplace("overwrites", "writes");
  }

  /// Whether the kernel sets all that `overwrites` names, and reads none of it first.
  bool keeps_promise(std::vector<situation> stores, std::vector<poly>& assumed) {
    if (made_.doubts_writes || !use_.only(access::act::store)) return false;
    slicer slices(summary_, written_.unit);
    std::vector<clause> sure;
    sure.reserve(stores.size());
    for (situation& one : stores) sure.push_back(slices.slice(std::move(one), true));
    std::erase_if(sure, [](const clause& one) { return one.word != "overwrites"; });
    merge_clauses(sure, kernel_);
    return std::ranges::all_of(clauses_, [&](const written_clause& one) {
      return one.word != "overwrites" || is_overwritten(one, sure, scope(kernel_, &assumed));
    });
  }

  const kernel_summary& summary_;
  const written_function& written_;
  launches& kernel_;
  std::size_t parameter_;
  const buffer_use& use_;
  std::vector<written_clause> clauses_;
  pointer_audit made_;
};

} // namespace

function_audit audit(const kernel_summary& summary, const written_function& written,
                     launches& kernel, const std::set<std::size_t>& dropped) {
  const std::size_t count = kernel.kernel.parameters.size();
  function_audit made{std::vector<pointer_audit>(count), {}};
  made.fallback.unit = written.unit;
  made.fallback.assumed.resize(count);
  made.fallback.widest_words.resize(count);
  const std::vector<buffer_use> uses = uses_of_buffers(summary, kernel);
  const std::vector<access> accesses = with_arms_joined(summary.accesses);
  for (std::size_t p = 0; p < count; ++p) {
    if (!takes_buffer(kernel.kernel.parameters[p])) continue;
    kernel.pool.renew_budget();
    made.pointers[p] =
        pointer_auditor(summary, written, kernel, p, uses[kernel.buffers[p].alias], dropped)
            .run(accesses, made.fallback);
  }
  kernel.pool.renew_budget();
  return made;
}

} // namespace dcl::infer
