dcl_add_tests(ir_tests SOURCES structure_test.cpp LIBRARIES dcl_ir)

dcl_add_executable(write_program write_program.cpp)
target_include_directories(write_program SYSTEM PRIVATE $<TARGET_PROPERTY:dcl_ir,INCLUDE_DIRECTORIES>)
target_link_libraries(write_program PRIVATE dcl_ir)
target_compile_options(write_program PRIVATE -O0)
