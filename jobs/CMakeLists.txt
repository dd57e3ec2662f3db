add_subdirectory(program)
add_subdirectory(page)
add_subdirectory(command)
