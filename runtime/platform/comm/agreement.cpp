#include "runtime/platform/comm/agreement.hpp"

#include <algorithm>
#include <thread>

#include "runtime/platform/comm/mpi_errors.hpp"
#include "runtime/platform/trace/whereabouts.hpp"

namespace dcl::comm {
namespace {

/// A round that is only to keep up is relaxed: ranks promise a save point this much later, by which
/// time it has usually ended. They meet only if they are further apart than this.
constexpr int64_t slack = 3;
constexpr const char* agreeing = "agreeing on a checkpoint";

} // namespace

agreement::agreement(network& ranks) : ranks_(ranks) {
  ranks.barrier();
  channel_ = duplicate_of(ranks.communicator());
  check_mpi(MPI_Irecv(&incoming_, 1, MPI_INT64_T, MPI_ANY_SOURCE, 0, channel_, &listening_),
            agreeing);
}

agreement::~agreement() {
  check_mpi(MPI_Waitall(static_cast<int>(calling_.size()), calling_.data(), MPI_STATUSES_IGNORE),
            agreeing);
  check_mpi(MPI_Cancel(&listening_), agreeing);
  check_mpi(MPI_Wait(&listening_, MPI_STATUS_IGNORE), agreeing);
}

void agreement::make(wish wanted) { own_ = std::max(own_, wanted); }

void agreement::call(int64_t message) {
  if (message / 2 <= latest_call_ / 2) return;
  check_mpi(MPI_Waitall(static_cast<int>(calling_.size()), calling_.data(), MPI_STATUSES_IGNORE),
            agreeing);
  calling_.clear();
  latest_call_ = outgoing_ = message;
  const bool is_first = ranks_.rank() == 0;
  for (int to = is_first ? 1 : 0; to < (is_first ? ranks_.size() : 1); ++to)
    check_mpi(MPI_Isend(&outgoing_, 1, MPI_INT64_T, to, 0, channel_, &calling_.emplace_back()),
              agreeing);
}

void agreement::listen() {
  while (test_request(listening_, agreeing)) {
    if (ranks_.rank() == 0) call(incoming_);
    latest_call_ = std::max(latest_call_, incoming_);
    check_mpi(MPI_Irecv(&incoming_, 1, MPI_INT64_T, MPI_ANY_SOURCE, 0, channel_, &listening_),
              agreeing);
  }
}

void agreement::join(bool relaxed) {
  promised_ = next_save_point_ + (relaxed ? slack : 0);
  values_ = {promised_,       next_save_point_,    -next_save_point_,  static_cast<int64_t>(own_),
             relaxed ? 1 : 0, is_closing_ ? 1 : 0, is_closing_ ? 0 : 1};
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, values_.data(), fields, MPI_INT64_T, MPI_MAX, channel_,
                           &reducing_),
            agreeing);
  phase_ = phase::in_round;
}

void agreement::conclude() {
  ++round_;
  if (own_ == wish::keep_up) own_ = wish::none;
  // A wish for more would be granted late in a relaxed round, so it calls the next.
  if (values_[is_relaxed] != 0) values_[wished] = static_cast<int64_t>(wish::keep_up);
  const bool can_go_on = values_[any_closed] != 0 ||
                         (values_[is_relaxed] != 0 &&
                          values_[next_save_point] + values_[negated_next_save_point] <= slack);
  phase_ = values_[any_open] == 0 ? phase::closed : can_go_on ? phase::idle : phase::agreed;
}

void agreement::poll() {
  listen();
  if (phase_ == phase::idle) {
    if (has_wish() && !is_closing_) call(2 * round_ + (own_ == wish::keep_up ? 1 : 0));
    const bool is_called = latest_call_ / 2 == round_;
    if (is_called || is_closing_) join(is_called && latest_call_ % 2 == 1);
  }
  if (phase_ == phase::in_round && test_request(reducing_, agreeing)) conclude();
}

wish agreement::pass_save_point() {
  trace::own_whereabouts->has_made_a_pass = true;
  if (has_wish() || !is_idle()) poll();
  while (phase_ == phase::in_round && (next_save_point_ >= promised_ || own_ > wish::keep_up)) {
    std::this_thread::yield();
    ranks_.poll();
    poll();
  }
  const int64_t save_point = next_save_point_++;
  if (phase_ != phase::agreed || save_point != values_[promised_save_point]) return wish::none;
  const auto granted = static_cast<wish>(values_[wished]);
  // No round may be left half joined when MPI is finalised.
  phase_ = granted == wish::stop ? phase::closed : phase::idle;
  if (own_ <= granted) own_ = wish::none;
  return granted;
}

void agreement::close() {
  is_closing_ = true;
  while (phase_ != phase::closed) {
    // The save point that was agreed on lies beyond the last.
    if (phase_ == phase::agreed) phase_ = phase::idle;
    std::this_thread::yield();
    ranks_.poll();
    poll();
  }
}

} // namespace dcl::comm
