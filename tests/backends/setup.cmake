# NVRTC needs no card, so its tests run wherever the CUDA back end is built.
get_target_property(backend_sources bufscope_backends SOURCES)
if(backend_sources MATCHES "cuda/nvrtc\\.cpp")
    target_sources(bufscope-tests PRIVATE backends/nvrtc_cases.cpp)
endif()
