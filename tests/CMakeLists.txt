if(TARGET bufscope_ui)
    add_subdirectory(ui)
endif()
