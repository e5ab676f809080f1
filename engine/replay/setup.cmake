# Its folder sorts after capture/, which it uses.
bufscope_layer(replay USES capture check)
target_include_directories(bufscope_replay SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
