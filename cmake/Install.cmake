# The library, its headers, and the package that find_package(Bufscope) reads.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Bufscope)
set_target_properties(bufscope_library PROPERTIES EXPORT_NAME bufscope)
install(TARGETS bufscope_core bufscope_backends bufscope_memory bufscope_inspect bufscope_files bufscope_library
    EXPORT Bufscope COMPONENT development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/engine/include/ TYPE INCLUDE COMPONENT development)
install(EXPORT Bufscope NAMESPACE Bufscope:: FILE BufscopeTargets.cmake
    DESTINATION ${package_dir} COMPONENT development)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/BufscopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/BufscopeConfig.cmake ${PROJECT_BINARY_DIR}/BufscopeConfigVersion.cmake
    DESTINATION ${package_dir} COMPONENT development)
