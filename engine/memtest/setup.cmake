embed_kernels(sweep numeric dialect sweep_pattern sweep)
