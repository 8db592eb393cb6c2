//! Stored models, which need no fit. The `voltrain` crate tests the rest on models that it fits.

mod file;
