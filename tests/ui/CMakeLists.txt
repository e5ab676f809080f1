find_package(Qt6 REQUIRED COMPONENTS Test)

bufscope_sources(sources *.cpp)
add_executable(bufscope-ui-tests ${sources})
set_target_properties(bufscope-ui-tests PROPERTIES AUTOMOC ON)
target_link_libraries(bufscope-ui-tests PRIVATE bufscope_ui Qt6::Test)
target_precompile_headers(bufscope-ui-tests PRIVATE <QApplication> <QMainWindow> <QTest> <filesystem> <thread>)
target_compile_options(bufscope-ui-tests PRIVATE -O0)
add_dependencies(bufscope-ui-tests bufscope-cli fault_layer)

add_test(NAME ui COMMAND bufscope-ui-tests)
set_tests_properties(ui PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 600)

if(BUFSCOPE_BENCHMARKS)
    add_executable(bufscope-window-bench bench/window_bench.cpp)
    target_link_libraries(bufscope-window-bench PRIVATE bufscope_ui)
    add_dependencies(bufscope-window-bench bufscope-cli)
endif()
