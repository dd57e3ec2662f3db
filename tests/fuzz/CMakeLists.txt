dcl_add_tests(fuzz_replay_tests SOURCES ptx.cpp replay_test.cpp spec.cpp LIBRARIES dcl_dsl dcl_ptx)
target_compile_definitions(fuzz_replay_tests PRIVATE
  DCL_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")

# tests/fuzz/run builds the fuzzers, with Clang. This target only tells clang-tidy the flags.
add_library(fuzz_entry OBJECT EXCLUDE_FROM_ALL)
dcl_configure_target(fuzz_entry entry.cpp)
target_compile_definitions(fuzz_entry PRIVATE DCL_FUZZ_TARGET=spec)
