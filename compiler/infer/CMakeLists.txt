dcl_add_library(dcl_infer algebra.cpp audit.cpp bounds.cpp buffer_uses.cpp completion.cpp conditions.cpp
  coverage.cpp expression_text.cpp folding.cpp function_text.cpp inference.cpp launches.cpp linear.cpp loops.cpp merge.cpp
  meta_function.cpp polynomial.cpp prover.cpp review.cpp revision.cpp rewriting.cpp scope.cpp
  shapes.cpp simplify.cpp situation.cpp slices.cpp spec_index.cpp spec_reader.cpp summary.cpp
  sure_accesses.cpp sure_nodes.cpp unrolled.cpp witness.cpp
  written_function.cpp)
dcl_add_sources(dcl_infer UNOPTIMISED read_accesses.cpp read_atomics.cpp read_flow.cpp
  read_sources.cpp read_uses.cpp read_values.cpp)
target_include_directories(dcl_infer SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(dcl_infer PUBLIC dcl_dsl PRIVATE dcl_accesses dcl_ir LLVM)
target_compile_options(dcl_infer PRIVATE -O1)
