//! Tests of the public interface.

mod derivatives;
mod recovery;
mod running;
mod support;
