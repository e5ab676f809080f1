# Adds the CUDA back end to bufscope_backends. The toolkit gives only cuda.h and nvcc: nothing of it is linked.
if(BUFSCOPE_CUDA)
    find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT BUFSCOPE_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    message(STATUS "No CUDA toolkit 12 or later in use: building without CUDA")
    target_sources(bufscope_backends PRIVATE backends/cuda/absent.cpp)
    return()
endif()

# Machine code for each major architecture that the toolkit knows, which its later minor versions run too, and PTX that
# the driver compiles for newer cards. All come from the one PTX, so the source is compiled once.
execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" known "${known}")
list(SORT known COMPARE NATURAL)
set(architectures)
set(last_major 0)
foreach(architecture IN LISTS known)
    math(EXPR major "${architecture} / 10")
    if(major GREATER last_major)
        list(APPEND architectures ${architecture})
        set(last_major ${major})
    endif()
endforeach()
list(GET architectures 0 oldest)
list(JOIN architectures ",sm_" codes)
list(JOIN architectures "," architectures)
# bufscope_embed_fatbin(TARGET NAME.cu) compiles the kernels, and embeds them as NAME_fatbin.
function(bufscope_embed_fatbin target source)
    cmake_path(GET source STEM library)
    set(fatbin ${PROJECT_BINARY_DIR}/generated/${library}.fatbin)
    add_custom_command(OUTPUT ${fatbin}
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --fatbin -Wno-deprecated-gpu-targets -Werror all-warnings
            --gpu-architecture=compute_${oldest} --gpu-code=compute_${oldest},sm_${codes} -Xfatbin=-compress-all
            -MD -MF ${fatbin}.d -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
        DEPFILE ${fatbin}.d
        VERBATIM)
    bufscope_embed(${target} ${library}_fatbin ${fatbin})
endfunction()
foreach(library builtin scan probe sweep)
    bufscope_embed_fatbin(bufscope_backends kernels/${library}.cu)
endforeach()
bufscope_sources(sources backends/cuda/*.cpp)
list(FILTER sources EXCLUDE REGEX /absent.cpp$)
target_sources(bufscope_backends PRIVATE ${sources})
target_include_directories(bufscope_backends SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(bufscope_backends PRIVATE
    BUFSCOPE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}" BUFSCOPE_CUDA_ARCHITECTURES=${architectures})
