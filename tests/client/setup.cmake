# Only a test that puts this folder on the library path gets it.
add_library(stand_in_cuda MODULE client/stand_in_cuda.cpp)
set_target_properties(stand_in_cuda PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in)
file(CREATE_LINK libcuda.so.1 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in/libnvidia-ml.so.1 SYMBOLIC)

add_library(stand_in_opencl MODULE client/stand_in_opencl.cpp)
target_include_directories(stand_in_opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_link_libraries(stand_in_opencl PRIVATE ${CMAKE_DL_LIBS})
# Its calls have the loader's names, and must not be bound to the loader's.
target_link_options(stand_in_opencl PRIVATE LINKER:-Bsymbolic)
set_target_properties(stand_in_opencl PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in)
add_dependencies(bufscope-tests stand_in_cuda stand_in_opencl)

set_tests_properties(app.containment_test PROPERTIES SKIP_RETURN_CODE 77)
