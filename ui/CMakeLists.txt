# QCustomPlot's imported target names PrintSupport without finding it.
find_package(Qt6 REQUIRED COMPONENTS Widgets Svg PrintSupport)
set(CMAKE_AUTOMOC ON)
# The moc of Qt 6.4 cannot parse libstdc++'s <compare> unless another standard header comes first. It lists an
# --include among its inputs as written, so that must be a file's full path, or moc runs again in every build.
file(CONFIGURE OUTPUT moc_first.hpp CONTENT "#include <cstddef>\n")
set(CMAKE_AUTOMOC_MOC_OPTIONS --include ${CMAKE_CURRENT_BINARY_DIR}/moc_first.hpp)

# The models know the worker's client and no widget.
bufscope_sources(models session/model/*.cpp */*/*_model.cpp */*/model/*.cpp)
list(REMOVE_DUPLICATES models)
add_library(bufscope_ui_models STATIC ${models})
target_include_directories(bufscope_ui_models PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bufscope_ui_models PUBLIC bufscope_check bufscope_lessons bufscope_log bufscope_profile bufscope_live
    Qt6::Gui)
target_precompile_headers(bufscope_ui_models PRIVATE <QStandardItemModel> <QTimer> <filesystem> <thread>)

bufscope_sources(widgets common/*.cpp */*/*.cpp)
list(REMOVE_ITEM widgets ${models})
add_library(bufscope_ui STATIC ${widgets} common/page.hpp)
target_link_libraries(bufscope_ui PUBLIC bufscope_ui_models Qt6::Widgets PRIVATE Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
target_compile_definitions(bufscope_ui PRIVATE QCUSTOMPLOT_USE_LIBRARY)
target_precompile_headers(bufscope_ui PRIVATE
    <QApplication> <QComboBox> <QLabel> <QLineEdit> <QPainter> <QPushButton> <QTimer> <QVBoxLayout> <filesystem> <thread>)

foreach(folder examples icons)
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/${folder}/*)
    list(TRANSFORM files REPLACE "^(.*/([^/]*))$" "<file alias=\"\\2\">\\1</file>")
    list(JOIN files "\n" files)
    file(CONFIGURE OUTPUT ${folder}.qrc CONTENT "<RCC><qresource prefix=\"/@folder@\">\n@files@\n</qresource></RCC>\n" @ONLY)
    target_sources(bufscope_ui PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${folder}.qrc)
endforeach()
set_target_properties(bufscope_ui PROPERTIES AUTORCC ON)

# The manual is compiled to a binary resource and embedded whole, which spares the compiler megabytes of source.
set(patterns README.md CHANGELOG.md LICENSE docs/*.md docs/images/*)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
list(TRANSFORM pages REPLACE ".+" "<file alias=\"\\0\">${PROJECT_SOURCE_DIR}/\\0</file>" OUTPUT_VARIABLE files)
list(JOIN files "\n" files)
list(TRANSFORM pages PREPEND ${PROJECT_SOURCE_DIR}/)
file(CONFIGURE OUTPUT manual.qrc CONTENT "<RCC><qresource prefix=\"/manual\">\n@files@\n</qresource></RCC>\n" @ONLY)
add_custom_command(OUTPUT manual.rcc COMMAND Qt6::rcc --binary --no-compress --output manual.rcc manual.qrc
    DEPENDS ${pages} ${CMAKE_CURRENT_BINARY_DIR}/manual.qrc)
bufscope_embed(bufscope_ui manual ${CMAKE_CURRENT_BINARY_DIR}/manual.rcc)
