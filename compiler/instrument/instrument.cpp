// The stages that a kernel goes through, in order.
#include "compiler/instrument/instrument.hpp"

#include <fmt/format.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <fstream>
#include <numeric>

#include "compiler/accesses/flat_kernel.hpp"
#include "compiler/accesses/narrow_lanes.hpp"
#include "compiler/instrument/guards.hpp"
#include "compiler/instrument/local_shadow.hpp"
#include "compiler/instrument/steering.hpp"
#include "compiler/ir/program_text.hpp"
#include "compiler/ir/write_opencl.hpp"
#include "core/edited_kernels.hpp"
#include "core/errors.hpp"
#include "dcl/plan/instrumented.hpp"

namespace dcl::instrument {
namespace {

using kind = accesses::memory_access::kind;

std::uint64_t alignment_of(const accesses::memory_access& made) {
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(made.at))
    return llvm::getLoadStoreAlignment(made.at).value();
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(made.at))
    return std::min(copy->getDestAlign().valueOrOne(), copy->getSourceAlign().valueOrOne()).value();
  if (const auto* fill = llvm::dyn_cast<llvm::MemSetInst>(made.at))
    return fill->getDestAlign().valueOrOne().value();
  if (made.index == nullptr) return made.bytes;
  const llvm::Type* vector =
      made.is == kind::load ? made.at->getType() : made.at->getOperand(0)->getType();
  const auto* lanes = llvm::dyn_cast<llvm::FixedVectorType>(vector);
  return made.bytes / (lanes != nullptr ? lanes->getNumElements() : 1);
}

std::string array_of(const reach& site) {
  constexpr std::array spaces{"private", "global", "constant", "local"};
  const char* const space = spaces.at(static_cast<std::size_t>(site.access.space()));
  // Clang calls a kernel's own variable KERNEL.NAME, and an inlined one NAME.i.
  const llvm::StringRef whole = site.arrays.size() == 1 ? site.arrays[0]->getName() : "";
  const bool is_global = !whole.empty() && llvm::isa<llvm::GlobalVariable>(site.arrays[0]);
  const llvm::StringRef name =
      is_global && whole.contains('.') ? whole.rsplit('.').second : whole.split('.').first;
  return name.empty() ? fmt::format("its {} arrays", space)
                      : fmt::format("the {} array '{}'", space, name.str());
}

access_site describe(const reach& site) {
  const accesses::memory_access& made = site.access;
  access_site described;
  const accesses::source_line where = accesses::line_of(*made.at);
  described.file = where.file;
  described.line = where.line;
  for (const llvm::Value* buffer : site.buffers)
    described.parameters.push_back(
        static_cast<int>(llvm::cast<llvm::Argument>(buffer)->getArgNo()));
  if (site.buffers.empty()) described.array = array_of(site);
  described.bytes = static_cast<std::int64_t>(made.bytes);
  described.grain = static_cast<std::int64_t>(std::gcd(made.bytes, alignment_of(made)));
  described.reads = made.is == kind::load || (made.is == kind::atomic && !made.at->use_empty());
  described.writes = made.is != kind::load;
  described.atomic = made.operation;
  described.atomic_type = made.operand_type;
  described.shows_value = shows_value(made);
  described.is_collective = made.count != nullptr && !llvm::isa<llvm::MemIntrinsic>(made.at);
  described.polls = described.reads && (made.is == kind::atomic || made.at->isVolatile());
  return described;
}

instrumented_kernel instrument(llvm::Function& kernel) {
  instrumented_kernel made;
  if (kernel.arg_empty()) return made;
  accesses::narrow_lanes(kernel);
  std::vector<reach> sites = reaches_of(kernel);
  made.steers = steering_parameters(kernel, sites);
  std::erase_if(sites, [](const reach& site) { return site.is_safe && !is_shadowed(site); });
  for (const reach& site : sites) made.sites.push_back(describe(site));
  made.shadowed_bytes = shadow_local_memory(kernel, sites);
  add_guards(kernel, sites);
  accesses::declare_more_parameters(kernel, "DCL_VERIFY_PARAMETERS");
  kernel.setName("dcl_verify_kernel");
  made.text = ir::write_opencl(*kernel.getParent());
  return made;
}

class source_lines {
public:
  explicit source_lines(std::filesystem::path directory) : directory_(std::move(directory)) {}

  std::string text_at(const access_site& site) {
    const auto [lines, is_new] = files_.try_emplace(site.file);
    if (is_new) {
      std::ifstream file(directory_ / site.file);
      for (std::string line; std::getline(file, line);) lines->second.push_back(line);
    }
    if (site.line < 1 || site.line > std::ssize(lines->second)) return "";
    return llvm::StringRef(lines->second[site.line - 1]).trim().str();
  }

private:
  std::filesystem::path directory_;
  std::map<std::string, std::vector<std::string>> files_;
};

} // namespace

void instrument_kernels(std::vector<kernel_description>& kernels,
                        const std::vector<source_description>& sources,
                        const std::vector<accesses::source_ir>& texts,
                        const std::filesystem::path& directory, const corrector& corrections_for,
                        dsl::diagnostics& found) {
  if (kernels.empty())
    found.error({1, 1}, "the spec launches no kernel, so there is nothing to verify");
  source_lines lines(directory);
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    kernel_description& kernel = kernels[index];
    const std::string& file = sources[kernel.source].name;
    try {
      if (kernel.is_native_only()) {
        throw input_error(
            fmt::format("it runs only as its own PTX, for {}", kernel.native->untranslated));
      }
      const std::string name = name_in_text(sources[kernel.source], kernel);
      std::map<std::string, std::string> corrections = corrections_for(index);
      const auto instrumented = [&](const accesses::source_ir& from) {
        const accesses::flat_kernel flat(from, name);
        auto made = std::make_shared<instrumented_kernel>(instrument(flat.function()));
        for (access_site& site : made->sites) site.line_text = lines.text_at(site);
        for (const kernel_parameter& parameter : kernel.parameters)
          made->corrections.push_back(corrections[parameter.name]);
        return made;
      };
      const auto in_form = [&](const std::string& text) {
        return text.empty() ? nullptr : instrumented(accesses::source_ir(base::plain_source{text}));
      };
      const std::shared_ptr<instrumented_kernel> made = instrumented(texts[kernel.source]);
      const auto& careful = texts[kernel.source].plain.careful;
      if (const auto forms = careful.find(name); forms != careful.end()) {
        made->by_turns = in_form(forms->second.by_turns);
        made->in_lock_step = in_form(forms->second.in_lock_step);
      }
      kernel.instrumented = made;
    } catch (const input_error& error) {
      found.error_elsewhere(fmt::format("{}: error: cannot verify '{}': {}\n",
                                        (directory / file).string(), kernel.name, error.what()));
    }
  }
}

} // namespace dcl::instrument
