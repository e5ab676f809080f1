add_library(soak_workload STATIC workload.cpp)
target_link_libraries(soak_workload PUBLIC fmt::fmt)

add_executable(bufscope-command-soak command_soak.cpp)
target_link_libraries(bufscope-command-soak PRIVATE soak_workload)

if(TARGET bufscope_ui_models)
    add_executable(bufscope-kill-soak kill_soak.cpp)
    target_link_libraries(bufscope-kill-soak PRIVATE soak_workload bufscope_ui_models)
    add_dependencies(bufscope-kill-soak bufscope-cli)
endif()
