# Any compiler builds the targets, for the tests to replay. Only the fuzz preset links them with libFuzzer.
bufscope_sources(fuzz_sources fuzz/*.cpp)
list(FILTER fuzz_sources EXCLUDE REGEX _test.cpp$)
add_library(fuzz_targets STATIC ${fuzz_sources})
target_include_directories(fuzz_targets PRIVATE .)
target_link_libraries(fuzz_targets PRIVATE bufscope_lessons bufscope_replay)
target_link_libraries(bufscope-tests PRIVATE fuzz_targets)

if(BUFSCOPE_FUZZ)
    add_executable(bufscope-fuzz $<TARGET_OBJECTS:fuzz_targets>)
    target_link_libraries(bufscope-fuzz PRIVATE bufscope_lessons bufscope_replay -fsanitize=fuzzer)
else()
    target_compile_options(fuzz_targets PRIVATE -O0)
endif()
