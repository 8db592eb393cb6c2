//! The module `voltrain._native`. It moves arrays, settings and errors across the border; the Python half, in
//! `python/voltrain`, decides on shapes and names.

mod arguments;
mod arrays;
mod error;
mod fit;
mod kernels;
mod model;
mod online;
mod sampling;
mod stream;
mod table;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        fit::fit,
        kernels::{Expansion, linearize, order_contributions, steady_state},
        model::Model,
        online::Learner,
        sampling::{resample, same_rate, sample_rate, seconds_in_column},
        stream::Stream,
        table::{Table, write_text, write_wav},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const DEFAULT_C_PREFIX: &str = voltrain::DEFAULT_C_PREFIX;
    #[pymodule_export]
    const MAX_KERNEL_ENTRIES: usize = voltrain::MAX_KERNEL_ENTRIES;
}
