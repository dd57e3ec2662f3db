dcl_add_tests(core_tests SOURCES numbers_test.cpp LIBRARIES dcl_core)
