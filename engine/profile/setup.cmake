#Its folder sorts after capture /, which it uses.
bufscope_layer(profile USES replay)
