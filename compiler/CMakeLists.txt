include(${PROJECT_SOURCE_DIR}/cmake/find_clang.cmake)

# What includes Clang's or LLVM's headers is UNOPTIMISED in these folders. Their inline code is slow
# to optimise, and GCC then warns of faults that are not in it.
foreach(folder base opencl edits ir accesses warps ptx cuda infer instrument variants count plan driver)
  add_subdirectory(${folder})
endforeach()
