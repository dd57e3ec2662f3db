include(${PROJECT_SOURCE_DIR}/cmake/find_clang.cmake)

# What includes Clang's or LLVM's headers is UNOPTIMISED in these folders. Their inline code is slow
# to optimise, and GCC then warns of faults that are not in it.
foreach(folder base opencl_c edits ir accesses slicing lock_step ptx cuda infer instrument variants
    address_slices counting emitter driver)
  add_subdirectory(${folder})
endforeach()
