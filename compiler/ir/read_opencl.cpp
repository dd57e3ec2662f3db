#include "compiler/ir/read_opencl.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>
#include <llvm/IR/Module.h>

#include "compiler/ir/program_text.hpp"
#include "compiler/opencl_c/clang_run.hpp"
#include "compiler/versions/llvm.hpp"
#include "core/errors.hpp"

namespace dcl::ir {
namespace {

std::string without_line_marks(llvm::StringRef text) {
  std::string kept;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    if (!versions::has_prefix(line, "#line") && !line.trim().empty())
      kept += (kept.empty() ? "" : "\n") + line.str();
  }
  return kept;
}

/// IR has no names of fields, nor signs, so declarations are kept as they were written.
class reader : public clang::EmitLLVMOnlyAction {
public:
  reader(llvm::StringRef text, llvm::LLVMContext& context)
      : clang::EmitLLVMOnlyAction(&context), text_(text) {}

  /// By where each starts in the text.
  std::map<std::size_t, std::string> types;
  /// For each kernel, the declaration and the name of each parameter.
  std::map<std::string, std::vector<std::string>> parameters;

private:
  void EndSourceFileAction() override {
    clang::EmitLLVMOnlyAction::EndSourceFileAction();
    const clang::CompilerInstance& compiler = getCompilerInstance();
    if (!compiler.hasASTContext() || compiler.getDiagnostics().hasErrorOccurred()) return;
    for (const clang::Decl* declared : compiler.getASTContext().getTranslationUnitDecl()->decls()) {
      const clang::SourceManager& sources = compiler.getSourceManager();
      if (declared->isImplicit() ||
          !sources.isWrittenInMainFile(sources.getFileLoc(declared->getLocation())))
        continue;
      if (llvm::isa<clang::TypeDecl>(declared)) note_type(*declared);
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declared);
      if (function != nullptr && function->hasAttr<clang::OpenCLKernelAttr>() &&
          function->doesThisDeclarationHaveABody())
        note_parameters(*function);
    }
    for (std::size_t at = 0; (at = text_.find("#pragma pack", at)) != llvm::StringRef::npos; ++at)
      types[at] = text_.slice(at, text_.find('\n', at));
  }

  /// The offsets of its first byte, and of the one after its last.
  std::pair<std::size_t, std::size_t> span_of(const clang::Decl& declared) {
    const clang::SourceManager& sources = getCompilerInstance().getSourceManager();
    const clang::SourceLocation last = sources.getFileLoc(declared.getEndLoc());
    return {sources.getFileOffset(sources.getFileLoc(declared.getBeginLoc())),
            sources.getFileOffset(last) +
                clang::Lexer::MeasureTokenLength(last, sources, declared.getLangOpts())};
  }

  void note_type(const clang::Decl& declared) {
    auto [begin, end] = span_of(declared);
    if (llvm::isa<clang::TypedefNameDecl>(declared)) {
      end = text_.find(';', end);
      // It holds the struct that it names.
      types.erase(types.lower_bound(begin), types.end());
    } else if (begin < covered_) {
      return;
    }
    while (versions::has_prefix(text_.substr(end).ltrim(), "__attribute__")) {
      end = text_.find('(', end);
      for (int depth = 1; depth > 0;) depth += text_[++end] == '(' ? 1 : text_[end] == ')' ? -1 : 0;
      ++end;
    }
    types[begin] = without_line_marks(text_.slice(begin, end)) + ";";
    covered_ = end;
  }

  void note_parameters(const clang::FunctionDecl& kernel) {
    std::vector<std::string>& texts = parameters[kernel.getNameAsString()];
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      const auto [begin, end] = span_of(*parameter);
      texts.push_back(without_line_marks(text_.slice(begin, end)));
      texts.push_back(parameter->getNameAsString());
    }
  }

  llvm::StringRef text_;
  std::size_t covered_ = 0;
};

} // namespace

std::unique_ptr<llvm::Module> read_opencl(const opencl_c::preprocessed& source,
                                          const std::vector<std::string>& language_options,
                                          llvm::LLVMContext& context) {
  // At -O0 Clang would give no body for an `inline` function, and would forbid later passes.
  std::vector<std::string> options{"-finclude-default-header",
                                   "-fdeclare-opencl-builtins",
                                   "-internal-isystem",
                                   opencl_c::clang_headers(),
                                   "-O1",
                                   "-funroll-loops",
                                   "-disable-llvm-passes",
                                   "-disable-lifetime-markers",
                                   "-relaxed-aliasing",
                                   "-ffp-contract=on"};
  options.insert(options.end(), versions::opaque_pointer_options.begin(),
                 versions::opaque_pointer_options.end());
  options.insert(options.end(), language_options.begin(), language_options.end());
  reader action(source.text, context);
  std::string error;
  opencl_c::run_clang(action, {unnamed_source, source.text}, "/", options,
                      [&](const clang::FullSourceLoc& where, const std::string& message) {
                        if (!error.empty()) return;
                        if (where.isValid()) {
                          const clang::PresumedLoc place = where.getPresumedLoc();
                          error = fmt::format("{}:{}: ", place.getFilename(), place.getLine());
                        }
                        error += message;
                      });
  std::unique_ptr<llvm::Module> program = action.takeModule();
  if (!error.empty()) throw input_error(error);
  ensure(program != nullptr, "Clang gives a module or an error");

  const auto node_of = [&](const std::vector<std::string>& texts) {
    std::vector<llvm::Metadata*> operands;
    operands.reserve(texts.size());
    for (const std::string& text : texts) operands.push_back(llvm::MDString::get(context, text));
    return llvm::MDNode::get(context, operands);
  };
  std::string types;
  for (const auto& [offset, text] : action.types) types += text + "\n";
  program->getOrInsertNamedMetadata(declared_types_key)->addOperand(node_of({types}));
  for (const auto& [name, texts] : action.parameters) {
    if (llvm::Function* kernel = program->getFunction(name))
      kernel->setMetadata(declared_parameters_key, node_of(texts));
  }
  return program;
}

} // namespace dcl::ir
