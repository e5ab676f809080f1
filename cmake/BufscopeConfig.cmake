include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)

# Only programs that call load or save need libzip, so the package is found without it.
if(NOT TARGET Bufscope::zip)
    add_library(Bufscope::zip INTERFACE IMPORTED)
    find_library(Bufscope_ZIP_LIBRARY zip)
    if(Bufscope_ZIP_LIBRARY)
        target_link_libraries(Bufscope::zip INTERFACE ${Bufscope_ZIP_LIBRARY})
    elseif(NOT Bufscope_FIND_QUIETLY)
        message(STATUS "libzip is missing: programs that call bufscope::load or bufscope::save will not link")
    endif()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/BufscopeTargets.cmake)
