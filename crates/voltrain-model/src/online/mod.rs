//! Running a model, and teaching it, as the samples arrive.

mod batch;
mod learner;
mod range;
mod spikes;
mod stream;

pub use learner::Learner;
pub use spikes::Spikes;
pub use stream::Stream;
