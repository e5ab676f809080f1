opencl_subject(capture_subject capture/subject.cpp)

add_library(small_gpu_layer MODULE capture/small_gpu_layer.cpp)
target_include_directories(small_gpu_layer SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_compile_options(small_gpu_layer PRIVATE -O0 -fno-sanitize=all)
target_link_options(small_gpu_layer PRIVATE -fno-sanitize=all)
set_target_properties(small_gpu_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
