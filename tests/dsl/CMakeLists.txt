dcl_add_tests(dsl_tests SOURCES checker_test.cpp parser_test.cpp LIBRARIES dcl_dsl)
