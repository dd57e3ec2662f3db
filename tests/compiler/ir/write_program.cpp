// Prints the OpenCL C that the pipeline writes for a file of OpenCL C or of LLVM IR.
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

#include <iostream>

#include "compiler/ir/pipeline.hpp"
#include "compiler/ir/write_opencl.hpp"
#include "core/errors.hpp"

int main(int count, char** words) try {
  if (count < 2) throw dcl::input_error("usage: write_program FILE.cl [OPTIONS] | FILE.ll");
  if (std::filesystem::path(words[1]).extension() == ".cl") {
    std::cout << dcl::ir::round_trip_opencl(words[1], count > 2 ? words[2] : "");
    return dcl::exit_code::done;
  }
  llvm::LLVMContext context;
  llvm::SMDiagnostic fault;
  const std::unique_ptr<llvm::Module> program = llvm::parseIRFile(words[1], fault, context);
  if (program == nullptr) fault.print(words[0], llvm::errs());
  if (program == nullptr || llvm::verifyModule(*program, &llvm::errs()))
    return dcl::exit_code::run_failed;
  std::cout << dcl::ir::write_opencl(*program);
  return dcl::exit_code::done;
} catch (const dcl::user_error& error) {
  std::cerr << "error: " << error.what() << '\n';
  return error.code;
}
