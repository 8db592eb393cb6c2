//! Tensor trains.
