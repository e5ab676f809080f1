target_sources(bufscope-tests PRIVATE export/building.cpp export/random_commands.cpp)
# Stands in for `c++` where the tests build an exported program against this build's library.
string(TOUPPER "${CMAKE_BUILD_TYPE}" configuration)
list(TRANSFORM BUFSCOPE_SANITIZE PREPEND -fsanitize= OUTPUT_VARIABLE sanitize)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/library-compiler CONTENT
    "'${CMAKE_CXX_COMPILER}' ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${configuration}} -O0 ${sanitize} '-I${PROJECT_SOURCE_DIR}/engine/include' '-L$<TARGET_FILE_DIR:bufscope_memory>'")
