#include "compiler/driver/opencl_forms.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/accesses/flat_kernel.hpp"
#include "compiler/accesses/memory_access.hpp"
#include "compiler/base/cpp_text.hpp"
#include "compiler/edits/edit_source.hpp"
#include "compiler/ir/passes.hpp"
#include "compiler/ir/write_opencl.hpp"
#include "compiler/ptx/careful_forms.hpp"
#include "compiler/ptx/group_constants.hpp"
#include "compiler/ptx/group_flags.hpp"
#include "compiler/ptx/lower_sync_points.hpp"
#include "compiler/ptx/marks.hpp"
#include "compiler/ptx/placeholders.hpp"
#include "compiler/ptx/support_warps.hpp"
#include "compiler/variants/calls.hpp"
#include "core/edited_kernels.hpp"
#include "core/errors.hpp"

namespace dcl::driver {
namespace {

/// PoCL's.
constexpr std::size_t largest_group = 4096;

/// Left to itself, LLVM makes one switch of `if (t == 5) ...; if (t == 0) ...`, which loses the
/// order in which a warp runs the two. It does not look through a freeze.
void tidy_branches_in_order(llvm::Function& kernel) {
  for (llvm::BasicBlock& block : kernel) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (branch == nullptr || !branch->isConditional()) continue;
    const auto* test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
    if (test != nullptr && test->isEquality())
      branch->setCondition(llvm::IRBuilder<>(branch).CreateFreeze(branch->getCondition()));
  }
  ir::run_passes(*kernel.getParent(), {ir::pass::tidy_branches});
  for (llvm::Instruction& each : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    if (!llvm::isa<llvm::FreezeInst>(each)) continue;
    each.replaceAllUsesWith(each.getOperand(0));
    each.eraseFromParent();
  }
}

/// A flat kernel in the terms of the translator of PTX.
class synchronised_kernel {
public:
  explicit synchronised_kernel(llvm::Function& kernel) : kernel_(kernel) {
    ptx::privatise_group_constants(kernel);
    for (const accesses::memory_access& made : accesses::memory_accesses(kernel)) {
      mark(*made.at);
      if (made.count != nullptr && made.operand == 0 && variants::is_sync_point(*made.at))
        spell_out_copy(made);
    }
    for (llvm::Instruction& each : llvm::make_early_inc_range(llvm::instructions(kernel))) {
      if (!variants::is_sync_point(each)) continue;
      if (variants::callee_of(each).name == "barrier") add_barrier(each);
      if (!each.use_empty()) each.replaceAllUsesWith(llvm::Constant::getNullValue(each.getType()));
      each.eraseFromParent();
    }
    tidy_branches_in_order(kernel);
  }

  [[nodiscard]] bool is_miscompiled() {
    return !ptx::flag_stores_of(kernel_).empty() || ptx::need_of_turns(kernel_, lifted_).for_opencl;
  }

  base::careful_forms forms() {
    return ptx::careful_forms_of(
        kernel_, lifted_, largest_group, library_, [&](llvm::Function& form) {
          const std::string text = ir::write_opencl(*form.getParent(), true);
          return library_.text_for(text) +
                 ptx::replace_marks(text, [&](const ptx::position& where) {
                   const accesses::source_line& at = lines_.at(where.line);
                   return fmt::format("\n#line {} {}\n", at.line, base::c_string(at.file));
                 });
        });
  }

private:
  void mark(llvm::Instruction& access) {
    accesses::source_line at = accesses::line_of(access);
    if (at.line == 0) return;
    llvm::LLVMContext& context = access.getContext();
    const std::string text = ptx::mark_of({static_cast<int>(lines_.size()), 1});
    access.setMetadata(ir::mark_key,
                       llvm::MDNode::get(context, llvm::MDString::get(context, text)));
    lines_.push_back(std::move(at));
  }

  void add_barrier(llvm::Instruction& before) {
    llvm::IRBuilder<> ir(&before);
    const ptx::sync_point barrier{
        ptx::sync_point::among::group, {1, 1}, "barrier", ptx::plain_barrier};
    ptx::add_sync_point(ir, lifted_, ptx::define_sync_point(library_, barrier, "return 0;", ""));
  }

  /// The driver's copy has a barrier of its own, which cannot take turns.
  void spell_out_copy(const accesses::memory_access& target) {
    auto& copy = llvm::cast<llvm::CallInst>(*target.at);
    const bool is_inward = target.space() == accesses::memory_space::local;
    const std::string function = library_.define(
        {"void", is_inward ? "ptx_copy_in" : "ptx_copy_out",
         fmt::format("{} uchar* to, const {} uchar* from, ulong count, ulong bytes, ulong stride",
                     is_inward ? "local" : "global", is_inward ? "global" : "local"),
         fmt::format(
             "for (ulong i = ptx_item(); i < count; i += ptx_group_size()) {{\n"
             "  for (ulong b = 0; b < bytes; ++b) to[{} * bytes + b] = from[{} * bytes + b];\n}}",
             is_inward ? "i" : "i * stride", is_inward ? "i * stride" : "i")});
    llvm::IRBuilder<> ir(&copy);
    const bool is_strided = variants::callee_of(copy).name.ends_with("strided_copy");
    ptx::call_function(
        ir, function, ir.getVoidTy(),
        {copy.getArgOperand(0), copy.getArgOperand(1), target.count, ir.getInt64(target.bytes),
         is_strided ? copy.getArgOperand(3) : ir.getInt64(1)});
  }

  llvm::Function& kernel_;
  ptx::lifted_kernel lifted_;
  ptx::support library_;
  /// What the marks stand for.
  std::vector<accesses::source_line> lines_;
};

bool may_need_forms(const std::string& text) {
  return std::ranges::any_of(
      std::array{"barrier", "wait_group_events", "local ", "local\t", "local\n"},
      [&](const char* word) { return text.find(word) != std::string::npos; });
}

std::string edited(const std::string& form, const std::string& options) {
  const opencl_c::source_outline outlined = opencl_c::outline({form, {}, {}, {}}, {});
  if (!outlined.errors.empty())
    throw internal_error("a kernel's careful form is not OpenCL C: " + outlined.errors[0].message);
  return edits::edit_for_parts(form, outlined, options);
}

} // namespace

void add_careful_forms(kernel_description& kernel, source_description& source,
                       accesses::source_ir& text) {
  if (is_cuda(source.name) || !may_need_forms(text.plain.text)) return;
  const std::string turns = form_macro(barrier_form::by_turns, kernel.name);
  try {
    const accesses::flat_kernel flat(text, kernel.name);
    synchronised_kernel synchronised(flat.function());
    kernel.takes_turns = synchronised.is_miscompiled();
    const base::careful_forms& made = text.plain.careful[kernel.name] = synchronised.forms();
    kernel.local_slice = made.local_slice;
    if (kernel.takes_turns)
      source.text = edits::with_form(turns, edited(made.by_turns, source.options), source.text);
    if (!made.local_slice.empty()) {
      source.text =
          edits::with_form(form_macro(barrier_form::in_lock_step, kernel.name),
                           made.problem.empty() ? edited(made.in_lock_step, source.options)
                                                : edits::refusal_text(made.problem),
                           source.text);
    }
  } catch (const std::runtime_error& error) {
    // A GPU has no need of the form.
    if (!kernel.takes_turns) return;
    const std::string refusal =
        fmt::format("PoCL miscompiles barriers like those of {}, and dcl cannot rewrite it, as {}",
                    kernel.name, error.what());
    source.text = edits::with_form(turns, edits::refusal_text(refusal), source.text);
  }
}

} // namespace dcl::driver
