add_subdirectory(program)
add_subdirectory(page)
add_subdirectory(calibrate)
add_subdirectory(command)
