//! Prediction from measured outputs. The stream and [`Model::predict`](crate::Model::predict) share it.
//!
//! ```text
//! inputs ─▶ feed ─▶ members ─▶ + ─────────────▶ blend ─▶ prediction
//!                      ▲       ▲                  ▲
//!                   filters  corrector        ARX model
//!                      ▲       ▲                  ▲
//! measurements ────────┴───────┴──────────────────┘
//! ```
//!
//! A Kalman filter corrects each state-space member, and a linear corrector forecasts the error that is left. An ARX
//! model, which is a corrector without members, takes over as far as it does better at each horizon. Where there is no
//! measurement, as in a forecast, the expected error stands in for it.

mod bands;
mod course;
mod errors;
mod learn;
mod level;
mod record;
mod scheme;
mod shares;
mod tracker;

use course::Course;
pub(crate) use scheme::Scheme;
pub(crate) use tracker::Tracker;
