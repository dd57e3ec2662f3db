// What the plan's writer must know so that a run can go on from inside its loops.
#pragma once

#include "dsl/checked.hpp"

namespace dcl::emitter {

/// Whether the statement can leave the loop that it is in.
bool can_break(const checked::statement& statement);

/// At any depth, the statement itself included.
int loops_in(const checked::statement& statement);
int loops_in(const checked::block& block);

/// Whether it has the same value at any later place: it reads no buffer and no variable.
bool is_repeatable(const checked::term& value, const std::vector<checked::symbol>& symbols);

/// The parameters that only add passes to the end of this loop as they grow. A step or a factor
/// whose sign is not known is left to the runtime, which counts the passes again, unless a `break`
/// could keep it from doing so.
std::vector<std::size_t> parameters_that_lengthen(const checked::for_loop& loop,
                                                  const std::vector<checked::symbol>& symbols);

} // namespace dcl::emitter
