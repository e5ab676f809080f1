bufscope_layer(live USES capture client replay)
bufscope_optimise_lightly(bufscope_live)
