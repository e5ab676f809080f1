# QCustomPlot's imported target names PrintSupport without finding it.
find_package(Qt6 REQUIRED COMPONENTS Widgets Svg PrintSupport)
set(CMAKE_AUTOMOC ON)

# The models know the worker's client and no widget.
add_library(bufscope_ui_models STATIC
    session/log_model.cpp
    session/sequence.cpp
    session/session.cpp
    session/strings.cpp
    session/vocabulary.cpp
    session/worker_link.cpp
    session/written_bytes.cpp
    buffer/addressing.cpp
    buffer/contents.cpp
    buffer/grid_layout.cpp
    buffer/patcher.cpp
    devices/device_model.cpp
    measure/measurement_model.cpp
    properties/sheet.cpp
    script/script_file.cpp
    welcome/tour.cpp)
target_include_directories(bufscope_ui_models PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bufscope_ui_models PUBLIC bufscope_worker Qt6::Gui)
target_precompile_headers(bufscope_ui_models PRIVATE <QStandardItemModel> <QTimer> <filesystem> <thread>)

add_library(bufscope_ui STATIC
    buffer/buffer_page.cpp
    buffer/byte_grid.cpp
    buffer/byte_grid_input.cpp
    buffer/cell_editor.cpp
    buffer/grid_painter.cpp
    buffer/legend.cpp
    charts/axes.cpp
    charts/bandwidth_chart.cpp
    charts/chart.cpp
    charts/operations_chart.cpp
    common/code_view.cpp
    common/labels.cpp
    common/theme.cpp
    devices/device_delegate.cpp
    devices/device_panel.cpp
    kernel/kernel_page.cpp
    log/console.cpp
    log/log_panel.cpp
    measure/measure_page.cpp
    operation/field.cpp
    operation/form.cpp
    operation/operation_panel.cpp
    properties/cursor_panel.cpp
    properties/properties_panel.cpp
    script/examples.cpp
    script/script_page.cpp
    welcome/welcome_page.cpp
    window/activity_bar.cpp
    window/documents.cpp
    window/main_window.cpp
    window/menus.cpp
    window/recovery_banner.cpp
    window/reference_page.cpp
    window/wiring.cpp
    window/workspace.cpp
    common/page.hpp)
target_link_libraries(bufscope_ui PUBLIC bufscope_ui_models Qt6::Widgets PRIVATE Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(bufscope_ui PRIVATE QCUSTOMPLOT_USE_LIBRARY)
target_precompile_headers(bufscope_ui PRIVATE
    <QApplication> <QComboBox> <QLabel> <QLineEdit> <QPainter> <QPushButton> <QTimer> <QVBoxLayout> <filesystem> <thread>)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB examples CONFIGURE_DEPENDS ${resources}/examples/*)
list(TRANSFORM examples REPLACE "^(.*/([^/]*))$" "<file alias=\"\\2\">\\1</file>")
list(JOIN examples "\n" examples)
file(CONFIGURE OUTPUT examples.qrc CONTENT "<RCC><qresource prefix=\"/examples\">\n@examples@\n</qresource></RCC>\n" @ONLY)
target_sources(bufscope_ui PRIVATE ${resources}/icons/icons.qrc ${CMAKE_CURRENT_BINARY_DIR}/examples.qrc)
set_target_properties(bufscope_ui PROPERTIES AUTORCC ON)
