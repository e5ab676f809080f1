find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

add_library(broken_icd MODULE client/broken_icd.cpp)
set_target_properties(broken_icd PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

bufscope_sources(sources support/*.cpp */*_test.cpp)
list(FILTER sources EXCLUDE REGEX /ui/[^/]*$)
add_executable(bufscope-tests ${sources})
target_include_directories(bufscope-tests PRIVATE .)
target_include_directories(bufscope-tests SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(bufscope-tests PRIVATE BUFSCOPE_TEST_FILES="${CMAKE_CURRENT_SOURCE_DIR}")
# Optimising the tests' own code would take longer than it saves.
target_compile_options(bufscope-tests PRIVATE -O0)
target_link_libraries(bufscope-tests PRIVATE bufscope_worker bufscope_check bufscope_lessons bufscope_log
    GTest::gtest rapidcheck)
add_dependencies(bufscope-tests bufscope-cli broken_icd)

add_test(NAME engine COMMAND bufscope-tests --gtest_brief=1 --gtest_filter=-Devices/*)
set_tests_properties(engine PROPERTIES ENVIRONMENT BUFSCOPE_TEST_DEVICES=host)

# One suite, once for each driver. A driver that this machine lacks is a skip.
function(test_driver name device)
    add_test(NAME device.${name} COMMAND bufscope-tests --gtest_brief=1 --gtest_filter=Devices/*)
    set_tests_properties(device.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
        ENVIRONMENT "BUFSCOPE_TEST_DEVICES=${device};${ARGN}")
endfunction()

find_file(OCLGRIND_ICD liboclgrind-rt-icd.so PATHS /usr/lib /usr/local/lib PATH_SUFFIXES oclgrind)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/no-vendors)
test_driver(host host OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/no-vendors)
test_driver(pocl opencl:pocl OCL_ICD_VENDORS=pocl.icd)
test_driver(rusticl opencl:rusticl OCL_ICD_VENDORS=rusticl.icd RUSTICL_ENABLE=llvmpipe LP_CL=1)
test_driver(clover opencl:clover OCL_ICD_VENDORS=mesa.icd LP_CL=1)
test_driver(oclgrind opencl:oclgrind OCL_ICD_VENDORS=${OCLGRIND_ICD})
test_driver(cuda cuda)
test_driver(nvidia-opencl opencl:nvidia)

bufscope_sources(scripts app/*_test.sh)
foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    add_test(NAME app.${name} COMMAND ${script} $<TARGET_FILE:bufscope-cli>)
    set_tests_properties(app.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# A program for a test to capture. The test skips without it.
find_library(OPENCL_LIBRARY OpenCL)
function(opencl_subject name source)
    if(OPENCL_LIBRARY)
        add_executable(${name} ${source})
        target_include_directories(${name} SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
        target_compile_options(${name} PRIVATE -O0 -g -fno-sanitize=all)
        target_link_options(${name} PRIVATE -fno-sanitize=all)
        target_link_libraries(${name} PRIVATE ${OPENCL_LIBRARY} Threads::Threads)
    endif()
endfunction()

bufscope_sources(setups */setup.cmake)
foreach(setup IN LISTS setups)
    include(${setup})
endforeach()

add_subdirectory(library)
if(TARGET bufscope_ui)
    add_subdirectory(ui)
endif()
