# Adds the CUDA back end to bufscope_backends. The toolkit gives only cuda.h and nvcc: nothing of it is linked.
if(BUFSCOPE_CUDA)
    find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT BUFSCOPE_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    message(STATUS "No CUDA toolkit 12 or later in use: building without CUDA")
    target_sources(bufscope_backends PRIVATE backends/cuda/absent.cpp)
    return()
endif()

# Machine code for the common cards, and PTX that the driver compiles for any other.
set(oldest 50)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
    set(oldest 75)
endif()
foreach(library builtin scan probe sweep)
    set(fatbin ${PROJECT_BINARY_DIR}/generated/${library}.fatbin)
    add_custom_command(OUTPUT ${fatbin}
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin -Wno-deprecated-gpu-targets -Werror all-warnings
            -gencode arch=compute_${oldest},code=compute_${oldest}
            -gencode arch=compute_${oldest},code=sm_80 -gencode arch=compute_${oldest},code=sm_90
            -MD -MF ${fatbin}.d -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${library}.cu
        DEPFILE ${fatbin}.d
        VERBATIM)
    bufscope_embed(bufscope_backends ${library}_fatbin ${fatbin})
endforeach()
bufscope_sources(sources backends/cuda/*.cpp)
list(FILTER sources EXCLUDE REGEX /absent.cpp$)
target_sources(bufscope_backends PRIVATE ${sources})
target_include_directories(bufscope_backends SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(bufscope_backends PRIVATE BUFSCOPE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
