//! The validation module.
