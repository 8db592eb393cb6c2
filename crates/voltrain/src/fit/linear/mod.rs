//! The linear model of one output. It finds the dead times and the memory, and so the rows that a fit can use.

mod lag_prior;
mod model;
mod past;
mod pilot;
mod response;
mod stage;
mod survey;
mod window;

pub(super) use lag_prior::{DecayKnob, LagPrior};
pub(super) use pilot::Pilot;
pub(super) use response::Response;
pub(super) use stage::LinearStage;
pub(super) use survey::Survey;
pub(super) use window::{Reach, Window};
