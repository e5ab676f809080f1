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
set(fatbin ${PROJECT_BINARY_DIR}/generated/builtin.fatbin)
add_custom_command(OUTPUT ${fatbin}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin -Wno-deprecated-gpu-targets -Werror all-warnings
        -gencode arch=compute_${oldest},code=compute_${oldest}
        -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
        -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/builtin.cu
    DEPENDS kernels/builtin.cu kernels/builtin.h kernels/numeric.h
    VERBATIM)
bufscope_embed(bufscope_backends builtin_fatbin ${fatbin})
target_sources(bufscope_backends PRIVATE
    backends/cuda/device.cpp backends/cuda/discovery.cpp backends/cuda/memory.cpp backends/cuda/programs.cpp
    backends/cuda/queue.cpp backends/cuda/raw.cpp)
target_include_directories(bufscope_backends SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(bufscope_backends PRIVATE BUFSCOPE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
