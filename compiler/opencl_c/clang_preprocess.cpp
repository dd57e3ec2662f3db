#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/TokenConcatenation.h>
#include <fmt/format.h>

#include <map>

#include "compiler/base/cpp_text.hpp"
#include "compiler/opencl_c/clang_run.hpp"
#include "compiler/opencl_c/standard_macros.hpp"
#include "core/messages.hpp"

namespace dcl::opencl_c {
namespace {

/// Clang's own printer will not do: it leaves the macro in `#pragma unroll TILE`, and does not say
/// which column a token came from.
class printer : public clang::PreprocessorFrontendAction {
public:
  explicit printer(preprocessed& out) : out_(out) {}

  std::optional<origin> origin_of(const clang::FullSourceLoc& where) {
    if (where.isInvalid() || where.getFileEntry() == nullptr) return std::nullopt;
    return origin{index_of(where.getManager(), where.getFileID()), where.getFileOffset()};
  }

private:
  /// Keeps the pragmas that the preprocessor does not itself obey.
  class pragma_keeper : public clang::PragmaHandler {
  public:
    pragma_keeper(printer& owner, std::string start) : owner_(owner), start_(std::move(start)) {}

    void HandlePragma(clang::Preprocessor& lexer, clang::PragmaIntroducer introducer,
                      clang::Token& token) override {
      // These name extensions, which are macros too.
      const bool is_verbatim =
          token.isNot(clang::tok::eod) &&
          (lexer.getSpelling(token) == "OPENCL" || lexer.getSpelling(token) == "STDC");
      std::string line = start_;
      while (token.isNot(clang::tok::eod) && line.size() <= most_source_bytes) {
        line += " " + lexer.getSpelling(token);
        is_verbatim ? lexer.LexUnexpandedToken(token) : lexer.Lex(token);
      }
      owner_.end_line();
      owner_.move_to(introducer.Loc);
      owner_.out_.text += line;
      owner_.end_line();
    }

  private:
    printer& owner_;
    std::string start_;
  };

  std::size_t index_of(const clang::SourceManager& sources, clang::FileID file) {
    const auto [known, is_new] =
        indices_.try_emplace(sources.getFileEntryForID(file), out_.files.size());
    if (is_new) {
      const std::filesystem::path name =
          sources.getFilename(sources.getLocForStartOfFile(file)).str();
      const std::string plain =
          name.string().starts_with("./") ? name.string().substr(2) : name.string();
      out_.files.push_back({plain, sources.getBufferData(file).str()});
    }
    return known->second;
  }

  [[nodiscard]] bool is_at_line_start() const {
    return out_.text.empty() || out_.text.back() == '\n';
  }

  void end_line() {
    if (is_at_line_start()) return;
    out_.text += '\n';
    ++line_;
  }

  /// Goes to the line of the token at `location`, and notes where it came from.
  void move_to(clang::SourceLocation location) {
    constexpr unsigned most_blank_lines = 4;
    constexpr unsigned most_indent = 40;
    const clang::FullSourceLoc token(location, getCompilerInstance().getSourceManager());
    const clang::FullSourceLoc use = token.getExpansionLoc();
    const origin used = origin_of(use).value_or(origin{});
    const unsigned line = use.getExpansionLineNumber();
    if (used.file != file_ || line < line_ || line > line_ + most_blank_lines) {
      end_line();
      out_.text += fmt::format("#line {} {}\n", line, base::c_string(out_.files[used.file].name));
    } else {
      out_.text.append(line - line_, '\n');
    }
    file_ = used.file;
    line_ = line;
    if (is_at_line_start())
      out_.text.append(std::min(use.getExpansionColumnNumber() - 1, most_indent), ' ');
    out_.tokens.push_back({out_.text.size(), origin_of(token.getFileLoc()).value_or(used)});
  }

  void ExecuteAction() override {
    clang::Preprocessor& lexer = getCompilerInstance().getPreprocessor();
    const clang::SourceManager& sources = lexer.getSourceManager();
    index_of(sources, sources.getMainFileID());
    // The preprocessor owns its handlers.
    lexer.AddPragmaHandler(new pragma_keeper(*this, "#pragma"));
    lexer.AddPragmaHandler("clang", new pragma_keeper(*this, "#pragma clang"));
    lexer.EnterMainSourceFile();

    const clang::TokenConcatenation gluing(lexer);
    std::array<clang::Token, 3> last{};
    for (lexer.Lex(last[2]); last[2].isNot(clang::tok::eof); lexer.Lex(last[2])) {
      const clang::Token& token = last[2];
      if (token.isAnnotation()) continue;
      if (out_.text.size() > most_source_bytes) {
        out_.errors.push_back({out_.tokens.back().from,
                               "with its macros expanded, the source is longer than the limit of " +
                                   byte_size(most_source_bytes)});
        return;
      }
      move_to(token.getLocation());
      if (!is_at_line_start() && out_.text.back() != ' ' &&
          (token.hasLeadingSpace() || token.isAtStartOfLine() ||
           gluing.AvoidConcat(last[0], last[1], token))) {
        out_.text += ' ';
        ++out_.tokens.back().offset;
      }
      out_.text += lexer.getSpelling(token);
      last = {last[1], token, token};
    }
    end_line();
    note_files_without_tokens(sources);
  }

  void note_files_without_tokens(const clang::SourceManager& sources) {
    for (unsigned i = 1; i < sources.local_sloc_entry_size(); ++i) {
      const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
      if (entry.isFile())
        origin_of(clang::FullSourceLoc(clang::SourceLocation::getFromRawEncoding(entry.getOffset()),
                                       sources));
    }
  }

  preprocessed& out_;
  std::map<const clang::FileEntry*, std::size_t> indices_;
  std::optional<std::size_t> file_;
  unsigned line_ = 0;
};

} // namespace

preprocessed preprocess(const source_file& source, const std::filesystem::path& directory,
                        const std::vector<std::string>& options) {
  std::vector<std::string> all = standard_macros();
  all.insert(all.end(), options.begin(), options.end());
  all.emplace_back("-I.");
  preprocessed out;
  printer action(out);
  run_clang(action, source, directory, all,
            [&](const clang::FullSourceLoc& where, std::string message) {
              out.errors.push_back({action.origin_of(where), std::move(message)});
            });
  return out;
}

} // namespace dcl::opencl_c
