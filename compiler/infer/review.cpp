#include "compiler/infer/review.hpp"

#include "compiler/infer/buffer_uses.hpp"
#include "compiler/infer/function_text.hpp"

namespace dcl::infer {
namespace {

/// Where ids and arguments decide what is touched, the inferred clauses are as close as any, and
/// cost the kernel nothing. A guard is for what only the data can tell.
bool needs_guard(const pointer_audit& audited, std::size_t parameter, const review_inputs& given) {
  return !audited.is_refuted && !given.refuted.contains(parameter) && audited.is_in_doubt() &&
         !(audited.is_regular && given.replacement_for(parameter).why_wide.empty());
}

bool gives_way(const pointer_audit& audited, std::size_t parameter, const review_inputs& given) {
  return needs_guard(audited, parameter, given) ? !given.guardable.contains(parameter)
                                                : audited.is_refuted || audited.is_in_doubt();
}

/// A clause that goes takes its reads of index buffers with it, so those are audited again.
function_audit settled_audit(const review_inputs& given, std::set<std::size_t>& dropped) {
  while (true) {
    function_audit audited = audit(given.summary, given.written, given.kernel, dropped);
    bool has_lost_reads = false;
    for (std::size_t p = 0; p < audited.pointers.size(); ++p) {
      if (gives_way(audited.pointers[p], p, given) && dropped.insert(p).second)
        has_lost_reads |=
            std::ranges::count(given.written.clauses, p, &written_clause::implied_by) > 0;
    }
    if (!has_lost_reads) return audited;
  }
}

void replace(std::size_t parameter, const review_inputs& given, const pointer_audit& audited,
             reviewed_kernel& made) {
  clause_origin& origin = made.standings[parameter].origin;
  origin = std::ranges::count(given.written.clauses, parameter, &written_clause::parameter) == 0
               ? clause_origin::inferred
           : needs_guard(audited, parameter, given) ? clause_origin::unguardable
                                                    : clause_origin::replaced;
  const replacement& inferred = given.replacement_for(parameter);
  made.changes.dropped.insert(given.kernel.kernel.parameters[parameter].name);
  made.changes.added += inferred.statements + "\n";
  if (!audited.talk.empty() && !made.changes.stays_whole) {
    made.changes.stays_whole = true;
    made.reason = audited.talk;
  } else if (made.reason.empty() && plain_word_for(given.summary, parameter) == "writes") {
    made.reason = inferred.why_wide;
    if (!made.reason.empty() && origin == clause_origin::unguardable)
      made.reason += ". Its written clauses are not proved, and cannot be guarded";
  }
}

reviewed_kernel unchanged(const function_audit& audited) {
  reviewed_kernel made;
  for (const pointer_audit& one : audited.pointers)
    made.standings.push_back({.store_bytes = one.store_bytes, .reduced_as = one.reduced_as});
  return made;
}

} // namespace

reviewed_kernel review_of(const review_inputs& given) {
  std::set<std::size_t> dropped = given.refuted;
  const function_audit audited = settled_audit(given, dropped);
  reviewed_kernel made = unchanged(audited);
  for (std::size_t p = 0; p < audited.pointers.size(); ++p) {
    const pointer_audit& one = audited.pointers[p];
    if (dropped.contains(p)) {
      replace(p, given, one, made);
      continue;
    }
    made.standings[p].guards_reads = one.doubts_reads;
    made.standings[p].guards_writes = one.doubts_writes;
    if (!one.words.empty()) made.changes.words[given.kernel.kernel.parameters[p].name] = one.words;
    if (!audited.fallback.assumed[p].empty()) {
      made.changes.added += pointer_text(audited.fallback, given.kernel, p,
                                         {given.written.ids, given.written.names}) +
                            "\n";
    }
  }
  return made;
}

reviewed_kernel completion_of(const review_inputs& given, const std::set<std::string>& unused) {
  const function_audit audited = audit(given.summary, given.written, given.kernel, {});
  reviewed_kernel made = unchanged(audited);
  for (std::size_t p = 0; p < audited.pointers.size(); ++p) {
    const kernel_parameter& parameter = given.kernel.kernel.parameters[p];
    if (takes_buffer(parameter) && !unused.contains(parameter.name) &&
        std::ranges::count(given.written.clauses, p, &written_clause::parameter) == 0)
      replace(p, given, audited.pointers[p], made);
  }
  return made;
}

kernel_summary unknown_accesses(const kernel_description& kernel) {
  kernel_summary summary;
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    if (!takes_buffer(kernel.parameters[p])) continue;
    if (!kernel.operations) summary.loop_enders.insert(p);
    summary.accesses.push_back({access::act::load, {p}, 0, 1, {}});
    if (kernel.parameters[p].read_only) continue;
    summary.accesses.push_back(
        {kernel.is_repeatable ? access::act::store : access::act::atomic, {p}, 0, 1, {}});
  }
  return summary;
}

} // namespace dcl::infer
