#include "compiler/opencl_c/clang_layouts.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/ranges.h>

#include "compiler/base/read_types.hpp"
#include "core/edited_kernels.hpp"
#include "core/errors.hpp"

namespace dcl::opencl_c {
namespace {

/// Lays out one type. Throws input_error, with the reason, if the host cannot hold it.
class layout_reader {
public:
  explicit layout_reader(const clang::ASTContext& tree) : tree_(tree) {}

  type read(clang::QualType given, int depth = 0) {
    base::check_type_size(++parts_, depth);
    const clang::QualType plain = given.getCanonicalType();
    if (plain->isPointerType())
      throw input_error("a pointer in memory means nothing on another device");
    if (plain->isBooleanType()) return scalar_type(scalar::u8);
    if (plain->isImageType() || plain->isSamplerT())
      throw input_error("images and samplers are not supported");
    if (plain->isIncompleteType()) throw input_error("its size is not known");
    if (const auto* vector = plain->getAs<clang::VectorType>()) {
      return scalar_type(component_of(vector->getElementType()),
                         static_cast<int>(vector->getNumElements()));
    }
    if (const clang::RecordDecl* record = plain->getAsRecordDecl())
      return read_struct(*record, depth);
    return scalar_type(component_of(plain));
  }

private:
  [[nodiscard]] std::size_t bytes_of(clang::QualType of) const {
    return static_cast<std::size_t>(tree_.getTypeSizeInChars(of).getQuantity());
  }

  [[nodiscard]] scalar component_of(clang::QualType of) const {
    if (!(of->isIntegerType() || of->isRealFloatingType()) || bytes_of(of) > sizeof(double)) {
      throw input_error("it is not a scalar, a vector or a struct");
    }
    return base::scalar_of(bytes_of(of), of->isRealFloatingType(),
                           of->isSignedIntegerType() || of->isEnumeralType());
  }

  type read_struct(const clang::RecordDecl& record, int depth) {
    const clang::TypedefNameDecl* alias = record.getTypedefNameForAnonDecl();
    type layout;
    layout.name = alias != nullptr ? alias->getNameAsString() : record.getNameAsString();
    if (layout.name.empty()) layout.name = "struct";
    layout.bytes = bytes_of(tree_.getRecordType(&record));
    if (record.isUnion() && layout.bytes > 0) {
      const clang::CharUnits alignment = tree_.getTypeAlignInChars(tree_.getRecordType(&record));
      return base::union_type(layout.name, layout.bytes, alignment.getQuantity());
    }
    for (const clang::FieldDecl* declared : record.fields()) {
      field member{declared->getNameAsString(), tree_.getFieldOffset(declared) / CHAR_BIT, {}, {}};
      clang::QualType element = declared->getType();
      while (const clang::ConstantArrayType* array = tree_.getAsConstantArrayType(element)) {
        member.extents.push_back(array->getSize().getZExtValue());
        element = array->getElementType();
      }
      member.of = read(element, depth + 1);
      if (member.name.empty()) member.name = fmt::format("unnamed{}", layout.fields.size());
      if (dsl::leaf_count(member) == 0)
        throw input_error(fmt::format("its array '{}' is empty", member.name));
      layout.fields.push_back(std::move(member));
    }
    if (layout.fields.empty()) throw input_error("it has no fields");
    return layout;
  }

  const clang::ASTContext& tree_;
  int parts_ = 0;
};

dsl::named_type layout_of(const clang::ASTContext& tree, clang::QualType given) {
  try {
    return {layout_reader(tree).read(given), ""};
  } catch (const input_error& error) {
    return {{}, error.what()};
  }
}

passing passing_of(clang::QualType given) {
  if (!given->isPointerType()) return passing::value;
  switch (given->getPointeeType().getAddressSpace()) {
    case clang::LangAS::opencl_constant: return passing::constant_pointer;
    case clang::LangAS::opencl_local: return passing::local_pointer;
    default: return passing::global_pointer;
  }
}

/// Empty for a type that no host program can pass.
type opaque_layout(const clang::ASTContext& tree, clang::QualType given, passing passed) {
  if (given->isImageType() || given->isSamplerT()) return {};
  if (given->isIncompleteType()) return passed == passing::value ? type{} : dsl::void_type();
  const auto bytes = static_cast<std::size_t>(tree.getTypeSizeInChars(given).getQuantity());
  return {
      given.getUnqualifiedType().getAsString(), std::max<std::size_t>(bytes, 1), scalar::u8, 1, {}};
}

dsl::declared_type declared_type_of(const clang::ParmVarDecl& parameter) {
  const clang::QualType given = parameter.getType();
  const bool is_pointer = given->isPointerType();
  const clang::QualType held = is_pointer ? given->getPointeeType() : given;
  std::string name = held.getUnqualifiedType().getAsString();
  constexpr std::string_view long_form = "unsigned ";
  if (name.starts_with(long_form)) name.replace(0, long_form.size(), "u");
  if (!is_pointer) return {name};
  return {name + "*", held.isConstQualified() || passing_of(given) == passing::constant_pointer,
          held.isVolatileQualified(), given.isRestrictQualified()};
}

std::string attributes_of(const clang::FunctionDecl& kernel) {
  std::vector<std::string> all;
  const auto add_sizes = [&](const char* name, const auto* sizes) {
    if (sizes == nullptr) return;
    all.push_back(
        fmt::format("{}({},{},{})", name, sizes->getXDim(), sizes->getYDim(), sizes->getZDim()));
  };
  add_sizes("reqd_work_group_size", kernel.getAttr<clang::ReqdWorkGroupSizeAttr>());
  add_sizes("work_group_size_hint", kernel.getAttr<clang::WorkGroupSizeHintAttr>());
  if (const auto* hint = kernel.getAttr<clang::VecTypeHintAttr>())
    all.push_back(fmt::format("vec_type_hint({})", hint->getTypeHint().getAsString()));
  return fmt::format("{}", fmt::join(all, " "));
}

global_pointer outline_pointer(const clang::ParmVarDecl& parameter) {
  const clang::ASTContext& tree = parameter.getASTContext();
  const clang::SourceManager& sources = tree.getSourceManager();
  global_pointer pointer{parameter.getNameAsString(),
                         sources.getFileOffset(sources.getFileLoc(parameter.getLocation())), ""};
  if (parameter.getType().isConstQualified()) {
    llvm::raw_string_ostream text(pointer.const_declaration);
    parameter.getType().print(text, tree.getPrintingPolicy(), pointer.name);
  }
  return pointer;
}

} // namespace

std::map<std::string, dsl::named_type> types_in(const clang::ASTContext& tree) {
  std::map<std::string, dsl::named_type> types;
  const clang::SourceManager& sources = tree.getSourceManager();
  for (const clang::Decl* declared : tree.getTranslationUnitDecl()->decls()) {
    const auto* named = llvm::dyn_cast<clang::TypeDecl>(declared);
    if (named == nullptr || named->getName().empty() ||
        !sources.isWrittenInMainFile(named->getLocation()))
      continue;
    // C keeps tags and typedefs apart. A spec does not, and the typedef wins.
    if (llvm::isa<clang::TagDecl>(named) && types.contains(named->getNameAsString())) continue;
    types[named->getNameAsString()] = layout_of(tree, tree.getTypeDeclType(named));
  }
  return types;
}

void outline_signature(const clang::FunctionDecl& kernel, function_outline& out) {
  const clang::ASTContext& tree = kernel.getASTContext();
  dsl::kernel_signature& signature = out.kernel.emplace();
  signature.description.name = kernel.getNameAsString();
  signature.attributes = attributes_of(kernel);
  if (const auto* size = kernel.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
    signature.description.required_local_size = {
        {size->getXDim(), size->getYDim(), size->getZDim()}};
  }
  for (const clang::ParmVarDecl* declared : kernel.parameters()) {
    kernel_parameter parameter{declared->getNameAsString(), passing_of(declared->getType()), {}};
    clang::QualType held = declared->getType();
    if (parameter.passed != passing::value) {
      held = tree.getBaseElementType(held->getPointeeType());
      parameter.read_only =
          held.isConstQualified() || parameter.passed == passing::constant_pointer;
    }
    dsl::named_type layout =
        held->isVoidType() ? dsl::named_type{dsl::void_type(), ""} : layout_of(tree, held);
    if (parameter.name.empty()) signature.problem = "one of its parameters has no name";
    if (!layout.problem.empty()) layout.layout = opaque_layout(tree, held, parameter.passed);
    if (!layout.problem.empty() && (signature.problem.empty() || layout.layout.bytes == 0)) {
      signature.problem = fmt::format("its parameter '{}' has a type that dcl cannot pass: {}",
                                      parameter.name, layout.problem);
    }
    parameter.of = std::move(layout.layout);
    signature.declared_types.push_back(declared_type_of(*declared));
    if (parameter.passed == passing::global_pointer) {
      global_pointer& pointer = out.pointers.emplace_back(outline_pointer(*declared));
      const clang::QualType target = declared->getType()->getPointeeType();
      pointer.shift_unit = shift_unit(parameter.of);
      pointer.steps_in_units = !target->isIncompleteType() &&
                               tree.getTypeSizeInChars(target).getQuantity() == pointer.shift_unit;
    }
    if (parameter.passed == passing::local_pointer) out.has_local_memory = true;
    signature.description.parameters.push_back(std::move(parameter));
  }
}

} // namespace dcl::opencl_c
