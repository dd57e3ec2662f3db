// The part of lane_writer that writes calls.
#include "compiler/variants/calls.hpp"
#include "compiler/variants/lane_writer.hpp"
#include "compiler/variants/vector_functions.hpp"

namespace dcl::variants {

components lane_writer::called(llvm::CallInst& scalar) {
  llvm::Type* type = scalar.getType();
  if (scalar.getIntrinsicID() == llvm::Intrinsic::fmuladd) {
    const std::array given{wide(scalar.getOperand(0)), wide(scalar.getOperand(1)),
                           wide(scalar.getOperand(2))};
    components all;
    for (unsigned i = 0; i < components_in(type); ++i) {
      all.push_back(at_.CreateIntrinsic(llvm::Intrinsic::fmuladd, {wide_type(type)},
                                        {given[0][i], given[1][i], given[2][i]}));
    }
    return all;
  }
  const std::string name = callee_of(scalar).name;
  if (name == "select") return selected(scalar);
  if (name == "dot" && scalar.getOperand(0)->getType()->isVectorTy()) {
    return if_allowed(
        library_.dot_test(type->isFloatTy() ? "float" : "double",
                          components_in(scalar.getOperand(0)->getType())),
        [&] { return components{sum_of_products(scalar)}; }, scalar);
  }
  switch (vector_form_of(name)) {
    case vector_form::none: return lane_by_lane(scalar);
    case vector_form::approximate:
      return if_allowed(
          "dcl_lanes_relaxed", [&] { return on_vectors(scalar); }, scalar);
    default: return on_vectors(scalar);
  }
}

components lane_writer::on_vectors(llvm::CallInst& scalar) {
  ir::built_in_function callee = callee_of(scalar);
  for (std::string& parameter : callee.parameters) parameter = type_of_width(parameter, width_);
  const std::string name = ir::call_of(function_of_width(callee.name, width_), callee.parameters);
  llvm::SmallVector<components> given;
  for (llvm::Value* argument : scalar.args()) given.push_back(wide(argument));

  const bool is_relation = vector_form_of(callee.name) == vector_form::relation;
  llvm::Type* wanted = wide_type(scalar.getType());
  llvm::Type* result =
      is_relation
          ? llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(given[0][0]->getType()))
          : wanted;
  components all;
  for (unsigned i = 0; i < components_in(scalar.getType()); ++i) {
    components own;
    for (const components& argument : given) own.push_back(argument[i % argument.size()]);
    llvm::Value* value = call_outside(at_, name, result, own, effect::none);
    if (is_relation && !scalar.getType()->isVectorTy())
      value = at_.CreateZExt(at_.CreateIsNotNull(value), wanted);
    all.push_back(value);
  }
  return all;
}

/// A scalar chooses by being other than 0, and a vector by its sign.
components lane_writer::selected(llvm::CallInst& scalar) {
  components all = wide(scalar.getOperand(0));
  const components other = wide(scalar.getOperand(1));
  const components choices = wide(scalar.getOperand(2));
  for (unsigned i = 0; i < all.size(); ++i) {
    llvm::Value* takes_other = scalar.getType()->isVectorTy() ? at_.CreateIsNeg(choices[i])
                                                              : at_.CreateIsNotNull(choices[i]);
    all[i] = at_.CreateSelect(takes_other, other[i], all[i]);
  }
  return all;
}

llvm::Value* lane_writer::sum_of_products(llvm::CallInst& scalar) {
  components terms = wide(scalar.getOperand(0));
  const components factors = wide(scalar.getOperand(1));
  for (unsigned i = 0; i < terms.size(); ++i) terms[i] = at_.CreateFMul(terms[i], factors[i]);
  llvm::Value* pair = at_.CreateFAdd(terms[0], terms[1]);
  if (terms.size() == 2) return pair;
  return at_.CreateFAdd(pair, terms.size() == 3 ? terms[2] : at_.CreateFAdd(terms[2], terms[3]));
}

components lane_writer::if_allowed(const std::string& test,
                                   const std::function<components()>& quick,
                                   llvm::CallInst& otherwise) {
  llvm::Function* kernel = at_.GetInsertBlock()->getParent();
  const auto block = [&] { return llvm::BasicBlock::Create(at_.getContext(), "", kernel); };
  llvm::BasicBlock* yes = block();
  llvm::BasicBlock* no = block();
  llvm::BasicBlock* after = block();
  at_.CreateCondBr(call_outside(at_, test, at_.getInt1Ty(), {}, effect::none), yes, no);
  at_.SetInsertPoint(yes);
  components all = quick();
  at_.CreateBr(after);
  at_.SetInsertPoint(no);
  const components slow = lane_by_lane(otherwise);
  no = at_.CreateBr(after)->getParent();
  at_.SetInsertPoint(after);
  for (unsigned i = 0; i < slow.size(); ++i) {
    llvm::PHINode* both = at_.CreatePHI(all[i]->getType(), 2);
    both->addIncoming(all[i], yes);
    both->addIncoming(slow[i], no);
    all[i] = both;
  }
  return all;
}

} // namespace dcl::variants
