#include "compiler/driver/guarded_source.hpp"

#include <algorithm>

#include "compiler/cuda/cuda_source.hpp"
#include "compiler/edits/edit_source.hpp"
#include "compiler/ptx/translate.hpp"
#include "core/edited_kernels.hpp"
#include "core/errors.hpp"
#include "core/guarded_kernels.hpp"

namespace dcl::driver {

void add_guarded_text(source_description& source, const base::plain_source& plain,
                      const std::vector<kernel_description>& kernels) {
  if (std::ranges::none_of(kernels, has_guards)) return;
  const auto guarded = [&](const std::string& text, const std::vector<std::string>& language = {}) {
    const opencl_c::source_outline outlined = is_cuda(source.name)
                                                  ? cuda::outline_of(text, kernels)
                                                  : opencl_c::outline({text, {}, {}, {}}, language);
    ensure(outlined.errors.empty(), "a text that has been read once can be read again");
    return edits::edit_for_guards(text, outlined);
  };
  std::string text = ptx::either_text(plain.native_text.empty() ? "" : guarded(plain.native_text),
                                      guarded(plain.text, plain.language_options));
  for (const kernel_description& kernel : kernels) {
    const std::string name = name_in_text(source, kernel);
    const auto found = plain.careful.find(name);
    if (!has_guards(kernel) || found == plain.careful.end()) continue;
    const base::careful_forms& forms = found->second;
    if (kernel.takes_turns)
      text =
          edits::with_form(form_macro(barrier_form::by_turns, name), guarded(forms.by_turns), text);
    if (forms.local_slice.empty()) continue;
    text = edits::with_form(
        form_macro(barrier_form::in_lock_step, name),
        forms.problem.empty() ? guarded(forms.in_lock_step) : edits::refusal_text(forms.problem),
        text);
  }
  source.guarded_text = std::move(text);
}

} // namespace dcl::driver
