# Short runs of the programs in benchmarks/soak.
if(TARGET bufscope-command-soak)
    add_test(NAME soak.commands COMMAND bufscope-command-soak $<TARGET_FILE:bufscope-cli> host 20000)
    set_tests_properties(soak.commands PROPERTIES ENVIRONMENT BUFSCOPE_DISABLE_DRIVERS=opencl,cuda TIMEOUT 600)
endif()
if(TARGET bufscope-kill-soak)
    add_test(NAME soak.kills COMMAND bufscope-kill-soak host 20)
    set_tests_properties(soak.kills PROPERTIES ENVIRONMENT BUFSCOPE_DISABLE_DRIVERS=opencl,cuda TIMEOUT 600)
endif()
