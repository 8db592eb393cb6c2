//! Running a model, and teaching it, as the samples arrive.

mod learner;
mod stream;

pub use learner::Learner;
pub use stream::Stream;
