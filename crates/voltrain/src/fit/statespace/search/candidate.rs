//! A fit on one rung, with what is known of it.

use voltrain_statespace::Fit;

use super::basis::Integrator;
use super::errors::Errors;

/// A normalised fit to the windows of a rung.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub fit: Fit,
    pub rung: usize,
    pub integrator: Option<Integrator>,
    /// The size of its largest pole, apart from the integrator's.
    pub slowest_pole: f64,
    pub errors: Errors,
    /// The number of rows that are taken to be worth one independent error.
    pub colour: f64,
    /// The damping to go on with.
    pub damping: f64,
}
