// The kernels that exist only to be measured. It follows dialect.h.
