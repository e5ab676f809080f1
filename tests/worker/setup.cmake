# Only a test that puts this folder on the library path gets it.
add_library(stand_in_cuda MODULE worker/stand_in_cuda.cpp)
set_target_properties(stand_in_cuda PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in)
add_dependencies(bufscope-tests stand_in_cuda)

set_tests_properties(app.containment_test PROPERTIES SKIP_RETURN_CODE 77)
