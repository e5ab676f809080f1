find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

bufscope_sources(sources cli/*.cpp)
add_executable(bufscope-cli cli_main.cpp ${sources})
target_link_libraries(bufscope-cli PRIVATE bufscope_worker bufscope_check bufscope_lessons bufscope_live
    CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(bufscope-cli PRIVATE BUFSCOPE_VERSION="${PROJECT_VERSION}")
bufscope_optimise_lightly(bufscope-cli)
add_dependencies(bufscope-cli bufscope_worker_module bufscope_opencl_layer)

if(TARGET bufscope_ui)
    add_executable(bufscope window_main.cpp)
    target_link_libraries(bufscope PRIVATE bufscope_ui)
    target_compile_definitions(bufscope PRIVATE BUFSCOPE_VERSION="${PROJECT_VERSION}")
    add_dependencies(bufscope bufscope-cli)
endif()
