// The kernels that analyse data. It follows dialect.h.
