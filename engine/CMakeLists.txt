find_package(nlohmann_json REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

bufscope_layer(core SOURCES amount.cpp catalog.cpp errors.cpp layout.cpp text.cpp trace.cpp type.cpp values.cpp)
# The arithmetic that core shares with the kernels.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kernels ${PROJECT_BINARY_DIR}/layers/core/kernels SYMBOLIC)
target_include_directories(bufscope_core
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(bufscope_core SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_compile_features(bufscope_core PUBLIC cxx_std_20)
target_link_libraries(bufscope_core PUBLIC Threads::Threads)

bufscope_layer(backends USES core SOURCES
    builtin.cpp raw.cpp seam.cpp
    host/convert.cpp host/device.cpp host/loops.cpp host/pages.cpp
    opencl/device.cpp opencl/discovery.cpp opencl/memory.cpp opencl/programs.cpp opencl/queue.cpp opencl/quirks.cpp
    opencl/raw.cpp)
target_include_directories(bufscope_backends SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_link_libraries(bufscope_backends PRIVATE ${CMAKE_DL_LIBS})
# Without this, comparisons of floats keep the conversion loops from being vectorised.
target_compile_options(bufscope_backends PRIVATE -fno-trapping-math)
# Its 225 loops take as long to compile as the rest of the layer, and seldom change.
set_source_files_properties(backends/host/convert.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
bufscope_embed(bufscope_backends numeric_source ${CMAKE_CURRENT_SOURCE_DIR}/kernels/numeric.h)
bufscope_embed(bufscope_backends builtin_source ${CMAKE_CURRENT_SOURCE_DIR}/kernels/builtin.h)
include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)

bufscope_layer(memory USES backends SOURCES
    allocate.cpp events.cpp execution.cpp fill.cpp guards.cpp kernel.cpp look.cpp managed.cpp mapping.cpp packing.cpp
    rect.cpp registry.cpp routes.cpp rules.cpp scheduler.cpp shortcut.cpp state.cpp transfers.cpp views.cpp)
add_library(Bufscope::bufscope ALIAS bufscope_memory)

bufscope_layer(measure USES memory SOURCES sampling.cpp transfer.cpp)

# The language and the worker's client know nothing of drivers, so the window cannot reach one.
bufscope_layer(commands USES core SOURCES command.cpp description.cpp descriptions.cpp script.cpp words.cpp)
bufscope_layer(worker USES commands SOURCES channel.cpp client.cpp discovery.cpp messages.cpp process.cpp vendors.cpp)
target_link_libraries(bufscope_worker PRIVATE nlohmann_json::nlohmann_json)

bufscope_layer(interpreter USES commands memory SOURCES
    buffers.cpp call.cpp interpreter.cpp kernels.cpp names.cpp operations.cpp ordering.cpp)
bufscope_layer(server USES interpreter measure worker SOURCES lane.cpp server.cpp)

include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
