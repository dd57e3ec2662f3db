#include "runtime/forecast/dry_run.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "runtime/forecast/dry_runner.hpp"
#include "runtime/forecast/guesses.hpp"
#include "runtime/forecast/warning_observer.hpp"
#include "runtime/session/session.hpp"

namespace dcl {
namespace {

using clock = std::chrono::steady_clock;
using kind = statement_tally::kind;

/// A base, so that it is made before the session that uses it.
struct dry_parts {
  dry_runner runner;
};

class dry_session final : dry_parts, public session {
public:
  /// Thrown to leave a job that is too long to follow.
  struct too_long {};

  dry_session(const declarations& declared, observer& listener, const dry_job& played)
      : dry_parts{dry_runner(played)},
        session(declared, listener, runner, runner, declared.where),
        played_(played),
        ledger_(played, steps_.state()),
        guesses_(ledger_, played.basis) {
    runner.on_step = [this](const std::shared_ptr<const step>& planned) { count(planned); };
    runner.on_indices = [this](buffer_id buffer) {
      index_buffers_[steps_[buffer].name] |= !runner.values.knows(buffer);
    };
  }

  [[nodiscard]] bool has_guessed() const { return guesses_.first_place().line > 0; }

  /// `stopped_because` is empty for a job that was followed to its end.
  tally close(const std::string& stopped_because) {
    steps_.drain();
    const double seconds = seconds_so_far();
    tally found = ledger_.close(fraction_followed_ > 0 ? 1 / fraction_followed_ : 1);
    for (std::size_t place = 0; place < found.ranks.size(); ++place)
      found.ranks[place].peak_device_bytes = static_cast<double>(runner.peak_bytes(place));
    for (int data = 0; data < std::ssize(steps_.state().buffers); ++data)
      found.buffer_names.push_back(steps_[buffer_id{data}].name);
    found.fits = runner.fits();
    found.guessed = guesses_.loops();
    found.seconds_planning = seconds;
    found.is_hurried = has_skipped_;
    found.doubts = doubts();
    if (!stopped_because.empty()) found.doubts.push_back(stopped_because);
    return found;
  }

  [[nodiscard]] std::string how_far_followed() const {
    return fraction_followed_ > 0
               ? fmt::format("the job is very long, so its first {:.2g}% stand for the whole",
                             100 * fraction_followed_)
               : fmt::format("the job had not ended after {} passes, which are all that is counted",
                             passes_);
  }

private:
  void start() override {
    add_kernels();
    steps_.set_halos({.limits = played_.limits_of(0)});
  }
  void open_loop(bool is_while) override { guesses_.open_loop(is_while); }
  void close_loop() override { guesses_.close_loop(); }

  void run_block(const background_block& block, const block_body& body, place& where) override {
    has_background_ = has_background_ || declared_.settings.has_background;
    session::run_block(block, body, where);
  }

  void mark() override {
    guesses_.end_pass();
    if (++passes_ % 64 != 0 || seconds_so_far() < 2 * played_.patience) return;
    fraction_followed_ = steps_.fraction;
    throw too_long{};
  }

  void load(buffer into, const std::string& dataset,
            std::initializer_list<slice_index> indices) override {
    const buffer_id data = data_of(into);
    const region whole = span{0, volume(steps_[data].extents)};
    const std::shared_ptr<source> values = open(into, dataset, indices);
    steps_.assign(data, whole, values);
    runner.values.assign(data, whole, declared_.stands_in_for_inputs() ? nullptr : values);
    ledger_.add(kind::load, declared_.where, name_of(into), data, 0);
  }

  void fill(buffer target, const region& elements, std::shared_ptr<source> values) override {
    steps_.assign(data_of(target), elements, values);
    runner.values.assign(data_of(target), elements, std::move(values));
    ledger_.add(kind::fill, declared_.where, name_of(target), data_of(target), 0);
  }

  void write(buffer named, buffer_id data, span elements, const shape& /*extents*/,
             const std::string& /*dataset*/, bool /*as_frame*/) override {
    steps_.drain();
    ledger_.add(kind::store, declared_.where, name_of(named), data, bytes_of(data, elements));
  }

  void write(scalar /*type*/, number /*value*/, const std::string& /*dataset*/,
             bool /*as_frame*/) override {
    steps_.drain();
    ledger_.add(kind::store, declared_.where, "a value", buffer_id::none, 0);
  }

  number summarise(summary::kind wanted, buffer of, const region& elements) override {
    constexpr int64_t most_worked_out = 1 << 20;
    const buffer_id data = data_of(of);
    const scalar type = steps_[data].element.component;
    steps_.drain();
    ledger_.add(kind::value, declared_.where, name_of(of), data, bytes_of(data, elements));
    if (!runner.values.knows(data) || elements.count() > most_worked_out)
      return guesses_.guess(declared_.where, type);
    summary taken(wanted, type);
    taken.add(runner.values.read(data, elements), elements.count());
    guesses_.learn(declared_.where, taken.result());
    return taken.result();
  }

  void count(const std::shared_ptr<const step>& planned) {
    constexpr int64_t launches_before_aprons = 96;
    if (steps_.launches() == launches_before_aprons)
      steps_.set_halos({.depth = played_.apron_depth, .limits = played_.limits_of(0)});
    if (!ledger_.add(planned, declared_.where) || steps_.skips) return;
    if (seconds_so_far() < played_.patience) return;
    steps_.skips = [this](const launch_request& request) {
      const bool is_counted = ledger_.add_like_last(request, declared_.where);
      has_skipped_ = has_skipped_ || is_counted;
      return is_counted;
    };
  }

  [[nodiscard]] std::vector<std::string> doubts() const {
    std::vector<std::string> all;
    if (has_guessed()) {
      all.push_back(
          fmt::format("{}:{} reads a value that only a run can give, and what the job "
                      "does may depend on it",
                      declared_.described.spec_path, guesses_.first_place().line));
    }
    for (const auto& [name, is_unknown] : index_buffers_) {
      all.push_back(
          fmt::format("accesses depend on the indices in '{}'{}", name,
                      is_unknown ? ", which are not known here, and count as zeros" : ""));
    }
    if (!steps_.state().grids.empty() && steps_.state().halos.limits.all_buffers == INT64_MAX)
      all.emplace_back("the cut is a grid, which a device with little memory would not take");
    if (has_background_) {
      all.emplace_back(
          "`background` blocks are counted as if they ran in order, without the copies that they "
          "work on");
    }
    if (has_skipped_) {
      all.emplace_back(
          "launches do not repeat, and the later ones are scaled from the last that "
          "there was time to plan (see --patience)");
    }
    return all;
  }

  [[nodiscard]] double bytes_of(buffer_id data, const region& elements) const {
    return static_cast<double>(elements.count()) * static_cast<double>(steps_[data].element.bytes);
  }
  [[nodiscard]] double seconds_so_far() const {
    return std::chrono::duration<double>(clock::now() - started_).count();
  }

  const dry_job& played_;
  ledger ledger_;
  guesses guesses_;
  clock::time_point started_ = clock::now();
  /// Whether each was ever read while its values were not known.
  std::map<std::string, bool> index_buffers_;
  int64_t passes_ = 0;
  double fraction_followed_ = 0;
  bool has_skipped_ = false;
  bool has_background_ = false;
};

} // namespace

std::optional<tally> dry_run(const planned_job& job, const dry_job& played,
                             const std::function<void(const std::string&)>& warn) {
  warning_observer listener(warn);
  declarations declared(job.described, job.settings);
  std::optional<dry_session> rehearsal;
  std::string stopped_because;
  try {
    declared.run(job.plan,
                 [&]() -> session& { return rehearsal.emplace(declared, listener, played); });
  } catch (const dry_runner::needs_all_ranks&) {
    return std::nullopt;
  } catch (const dry_session::too_long&) {
    stopped_because = rehearsal->how_far_followed();
  } catch (const user_error& error) {
    if (!rehearsal || !rehearsal->has_guessed()) throw;
    const std::string_view text = error.what();
    stopped_because = fmt::format(
        "with values that stand in for a run's, the job stops at {}:{} ({}), and the rest is not "
        "counted",
        job.described.spec_path, error.where.value_or(place{}).line,
        text.substr(0, text.find('\n')));
  }
  return rehearsal->close(stopped_because);
}

} // namespace dcl
