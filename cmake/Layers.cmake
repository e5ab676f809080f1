# bufscope_sources(VARIABLE PATTERN...) lists the files that match. A build looks for new ones first.
macro(bufscope_sources variable)
    file(GLOB ${variable} CONFIGURE_DEPENDS ${ARGN})
endmacro()

# bufscope_layer(NAME USES ... FOLDERS ...) makes the static library bufscope_NAME from engine/NAME and its FOLDERS.
# A layer sees its own headers and those of the layers that it uses, so an include against the order fails to compile.
function(bufscope_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES")
    list(TRANSFORM arg_FOLDERS REPLACE ".+" "${name}/\\0/*.cpp")
    bufscope_sources(sources ${name}/*.cpp ${arg_FOLDERS})
    list(TRANSFORM arg_USES PREPEND bufscope_)
    set(root ${PROJECT_BINARY_DIR}/layers/${name})
    file(MAKE_DIRECTORY ${root})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/engine/${name} ${root}/${name} SYMBOLIC)
    add_library(bufscope_${name} STATIC ${sources})
    target_include_directories(bufscope_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
    target_link_libraries(bufscope_${name} PUBLIC ${arg_USES} $<BUILD_INTERFACE:fmt::fmt> PRIVATE fmt::fmt)
endfunction()

# bufscope_embed(TARGET SYMBOL FILE...) compiles the files, one after another, into TARGET as
# `std::string_view bufscope::embedded::SYMBOL()`.
function(bufscope_embed target symbol)
    set(source ${PROJECT_BINARY_DIR}/generated/${symbol}.cpp)
    list(TRANSFORM ARGN REPLACE ".+" [[.incbin \\"\0\\"\\n]] OUTPUT_VARIABLE contents)
    list(JOIN contents "" contents)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
    target_sources(${target} PRIVATE ${source})
endfunction()

# For code whose speed nobody waits for, and whose templates would take minutes to optimise fully.
function(bufscope_optimise_lightly target)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()
