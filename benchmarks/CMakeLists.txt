find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

add_executable(bufscope-library-bench library_bench.cpp)
target_include_directories(bufscope-library-bench SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_link_libraries(bufscope-library-bench PRIVATE bufscope_measure ${CMAKE_DL_LIBS})

add_executable(bufscope-analysis-bench analysis_bench.cpp)
target_link_libraries(bufscope-analysis-bench PRIVATE bufscope_inspect)

add_subdirectory(soak)

add_executable(bufscope-slow-link slow_link.cpp)
target_link_libraries(bufscope-slow-link PRIVATE Threads::Threads)

find_library(OPENCL_LIBRARY OpenCL)
if(OPENCL_LIBRARY)
    add_executable(bufscope-capture-bench capture_bench.cpp)
    target_include_directories(bufscope-capture-bench SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
    target_link_libraries(bufscope-capture-bench PRIVATE ${OPENCL_LIBRARY})
endif()
