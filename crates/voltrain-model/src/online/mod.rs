//! Teaching a model as the samples arrive.

mod batch;
mod learner;
mod range;
mod spikes;

pub use learner::Learner;
pub use spikes::Spikes;
