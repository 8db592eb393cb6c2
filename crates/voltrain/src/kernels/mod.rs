//! The kernels module.
