//! Running a model, and teaching it, as the samples arrive.

mod fold;
mod learner;
mod stream;

#[cfg(feature = "export")]
pub(crate) use fold::{Folded, Part};
pub use learner::Learner;
pub use stream::Stream;
