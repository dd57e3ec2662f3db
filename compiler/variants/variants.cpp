// The stages that a kernel goes through, in order.
#include "compiler/variants/variants.hpp"

#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/ir/passes.hpp"
#include "compiler/ir/write_opencl.hpp"
#include "compiler/variants/barriers.hpp"
#include "compiler/variants/constant_products.hpp"
#include "compiler/variants/fold_accesses.hpp"
#include "compiler/variants/gain.hpp"
#include "compiler/variants/guard_accesses.hpp"
#include "compiler/variants/launch_binding.hpp"
#include "compiler/variants/linearise.hpp"
#include "compiler/variants/plain_form.hpp"
#include "compiler/variants/private_arrays.hpp"
#include "compiler/variants/traits.hpp"
#include "core/errors.hpp"
#include "core/guarded_kernels.hpp"

namespace dcl::variants {
namespace {

/// Beyond this, the driver takes many seconds over a variant.
constexpr unsigned most_operations = 4000;
/// The estimate of gain at this width stands for all.
constexpr int judged_width = 8;
/// Only GPUs fold their buffers, and `dcl tune` tries nothing wider on them.
constexpr int widest_folded_variant = 4;

void check_size(const llvm::Function& kernel) {
  if (kernel.getInstructionCount() > most_operations)
    throw input_error(fmt::format("it has over {} operations", most_operations));
}

/// Idle lanes carry values that no work-item has set, and in C it is a fault to pass those on.
void define_idle_values(llvm::Function& kernel) {
  for (llvm::BasicBlock& block : kernel) {
    for (llvm::PHINode& phi : block.phis()) {
      for (llvm::Use& source : phi.incoming_values()) {
        if (llvm::isa<llvm::UndefValue>(source))
          source = llvm::Constant::getNullValue(phi.getType());
      }
    }
  }
}

std::string text_of_width(const llvm::Function& original, const kernel_description& described,
                          int width, addressing kind, kernel_variants& facts) {
  const std::unique_ptr<llvm::Module> program = llvm::CloneModule(*original.getParent());
  llvm::Function& kernel =
      with_hidden_parameters(*program->getFunction(original.getName()), described, kind);
  std::string prelude = kind == addressing::guarded ? guard_accesses(kernel, described) : "";
  llvm::StripDebugInfo(*program);
  bind_to_launch(kernel, described, width);
  if (kind == addressing::folded) prelude = folding_prelude(fold_accesses(kernel, described));
  lane_library library(width);
  if (width > 1) {
    spread_private_arrays(kernel, width);
    ir::run_passes(*program, {ir::pass::drop_dead_code});
    shape_control_flow(kernel);
    const block_order order(kernel);
    const divergence known(order);
    if (width == judged_width && kind == addressing::plain) {
      facts.obstacle = why_no_gain(known, false);
      facts.relaxed_obstacle = why_no_gain(known, true);
    }
    check_barriers(known);
    linearise(kernel, known, library, width);
    ensure(!llvm::verifyFunction(kernel, &llvm::errs()), "a variant is well formed");
    ir::run_passes(*program, {ir::pass::make_registers, ir::pass::share_values,
                              ir::pass::drop_dead_code, ir::pass::fold, ir::pass::tidy_branches});
    hide_inner_loops(kernel);
  }
  define_idle_values(kernel);
  const std::string text = ir::write_opencl(*program);
  return prelude + library.text() + text;
}

void add_forms(llvm::Function& kernel, const kernel_description& described, bool may_fold,
               kernel_variants& made) {
  if (const std::string sign = sign_of_order(kernel); !sign.empty()) throw input_error(sign);
  made.is_orderless = true;
  made.sees_groups = sees_groups(kernel);
  made.rounds = does_real_arithmetic(kernel);
  check_size(kernel);
  made.may_fold_products = may_fold_products(kernel);
  simplify_for_lanes(kernel);
  made.has_loops = mark_tunable_loops(kernel);
  check_size(kernel);
  std::vector<kernel_variant> forms;
  for (const int width : {1, 2, 4, 8, 16}) {
    forms.push_back({width, text_of_width(kernel, described, width, addressing::plain, made)});
    if (may_fold && width <= widest_folded_variant)
      forms.back().folding_text = text_of_width(kernel, described, width, addressing::folded, made);
  }
  made.forms = std::move(forms);
  if (!has_guards(described)) return;
  try {
    for (kernel_variant& form : made.forms)
      form.guarded_text = text_of_width(kernel, described, form.width, addressing::guarded, made);
  } catch (const input_error&) { // Its guarded launches then run as they are written.
  }
}

} // namespace

kernel_variants variants_of(llvm::Function& flat, const kernel_description& described,
                            bool may_fold) {
  kernel_variants made;
  try {
    add_forms(flat, described, may_fold, made);
  } catch (const input_error& error) {
    made.obstacle = made.relaxed_obstacle = error.what();
  }
  return made;
}

} // namespace dcl::variants
