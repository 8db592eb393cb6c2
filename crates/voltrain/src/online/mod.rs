//! The online module.
