#include "compiler/opencl_c/clang_run.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/thread.h>

#include "compiler/versions/llvm.hpp"
#include "core/installation.hpp"

namespace dcl::opencl_c {
namespace {

class error_collector : public clang::DiagnosticConsumer {
public:
  explicit error_collector(const clang_error_handler& on_error) : on_error_(on_error) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& found) override {
    if (level < clang::DiagnosticsEngine::Error ||
        found.getID() == clang::diag::fatal_too_many_errors)
      return;
    llvm::SmallString<128> message;
    found.FormatDiagnostic(message);
    clang::FullSourceLoc where;
    if (found.hasSourceManager() && found.getLocation().isValid()) {
      where = clang::FullSourceLoc(found.getLocation(), found.getSourceManager()).getFileLoc();
    }
    on_error_(where, message.str().str());
  }

private:
  const clang_error_handler& on_error_;
};

using tree_user = std::function<void(clang::ASTContext&)>;

class tree_action : public clang::ASTFrontendAction {
public:
  explicit tree_action(const tree_user& use) : use_(use) {}

private:
  struct consumer : clang::ASTConsumer {
    explicit consumer(const tree_user& given) : use(given) {}
    void HandleTranslationUnit(clang::ASTContext& tree) override { use(tree); }
    const tree_user& use;
  };

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<consumer>(use_);
  }

  const tree_user& use_;
};

} // namespace

std::filesystem::path clang_headers() { return installed_part("share/dcl/clang/include"); }

void run_clang(clang::FrontendAction& action, const source_file& source,
               const std::filesystem::path& directory, const std::vector<std::string>& options,
               const clang_error_handler& on_error) {
  const char* const extensions =
      "-cl-ext=-all,+cl_khr_fp64,+cl_khr_fp16,+cl_khr_byte_addressable_store,"
      "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
      "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
      "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics";
  std::vector<const char*> arguments{"-triple",
                                     "spir64-unknown-unknown",
                                     "-x",
                                     "cl",
                                     "-cl-std=CL1.2",
                                     extensions,
                                     "-nostdsysteminc",
                                     "-nobuiltininc",
                                     "-w",
                                     "-ferror-limit",
                                     "20",
                                     "-fno-caret-diagnostics"};
  for (const std::string& option : options) arguments.push_back(option.c_str());

  error_collector errors(on_error);
  clang::DiagnosticsEngine option_errors(new clang::DiagnosticIDs, new clang::DiagnosticOptions,
                                         &errors, false);
  clang::CompilerInstance compiler;
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments,
                                                 option_errors))
    return;
  compiler.createDiagnostics(&errors, false);

  // A file system with a directory of its own keeps names relative, and leaves the process's alone.
  const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files(
      llvm::vfs::createPhysicalFileSystem().release());
  if (const std::error_code fault = files->setCurrentWorkingDirectory(directory.string())) {
    on_error({}, fault.message());
    return;
  }
  compiler.createFileManager(files);
  compiler.getFrontendOpts().Inputs = {{source.name, clang::Language::OpenCL}};
  compiler.getPreprocessorOpts().addRemappedFile(
      source.name, llvm::MemoryBuffer::getMemBufferCopy(source.text, source.name).release());
  // Clang recurses once for each term of a sum or each `else if`, and generated kernels are long.
  constexpr unsigned stack_bytes = 512U << 20U;
  llvm::thread(versions::llvm_optional<unsigned>(stack_bytes), [&] {
    compiler.ExecuteAction(action);
  }).join();
}

void with_tree_of(const std::string& text, const std::vector<std::string>& language_options,
                  const tree_user& use, const clang_error_handler& on_error) {
  // Declaring each built-in function when it is first used is many times faster than opencl-c.h.
  std::vector<std::string> options{"-finclude-default-header", "-fdeclare-opencl-builtins",
                                   "-internal-isystem", clang_headers()};
  options.insert(options.end(), language_options.begin(), language_options.end());
  tree_action action(use);
  run_clang(action, {"preprocessed.cl", text}, "/", options, on_error);
}

} // namespace dcl::opencl_c
