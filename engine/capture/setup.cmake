# The collector and the analysis, and the library that a captured program loads.
find_package(PkgConfig REQUIRED)
pkg_check_modules(capture_libraries REQUIRED IMPORTED_TARGET libzstd libdw)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

set(folder ${CMAKE_INSTALL_LIBDIR}/bufscope)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/bufscope)

bufscope_layer(capture USES log files)
target_link_libraries(bufscope_capture PUBLIC Boost::headers PRIVATE PkgConfig::capture_libraries ${CMAKE_DL_LIBS})
target_compile_definitions(bufscope_capture PRIVATE BUFSCOPE_CAPTURE_LIBRARIES="${from_program}"
    BUFSCOPE_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")

# It is a guest in the user's program: it exports only its entry points, has its own C++ library, and is never unloaded.
bufscope_sources(sources capture/guest/*.cpp capture/opencl/*.cpp)
add_library(bufscope_opencl_layer MODULE ${sources})
target_include_directories(bufscope_opencl_layer PRIVATE . include)
target_include_directories(bufscope_opencl_layer SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_options(bufscope_opencl_layer PRIVATE -O2 -fno-sanitize=all)
target_link_libraries(bufscope_opencl_layer PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_link_options(bufscope_opencl_layer PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:-z,nodelete,-z,defs
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/capture/opencl/exports.map)
set_target_properties(bufscope_opencl_layer PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_program})
install(TARGETS bufscope_opencl_layer DESTINATION ${folder} COMPONENT cli)
