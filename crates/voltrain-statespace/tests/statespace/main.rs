//! Tests of the public interface.

mod derivatives;
mod local;
mod recovery;
mod running;
mod support;
mod uncertainty;
