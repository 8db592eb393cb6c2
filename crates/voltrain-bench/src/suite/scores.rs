//! How a fit of one case does on its fresh record.

use std::time::Instant;

use anyhow::Result;
use voltrain::{Volterra, Warning};

use super::Records;
use crate::accuracy::{Split, mean};

/// The rows before this one depend on a past that the model is not given.
const FIRST_SCORED: usize = 2000;

/// The scores of one fit, pooled over the outputs. Those that the method cannot give are `None`.
#[derive(Debug, Clone)]
pub struct Scores {
    /// The RMSE against the noise-free output, over that output's standard deviation.
    pub error: f64,
    /// The standard deviation of the noise, on the same scale.
    pub noise: f64,
    /// The held-out RMSE that the fit claims, over its RMSE against the fresh measurements.
    pub held_out_over_fresh: Option<f64>,
    /// The share of the measurements inside the 95% band.
    pub coverage: Option<f64>,
    /// The share of the noise-free output inside the 95% band of the model alone.
    pub truth_coverage: Option<f64>,
    /// The time of the fit alone.
    pub seconds: f64,
    /// The kinds of the fit's warnings, each once.
    pub warnings: Vec<String>,
}

impl Scores {
    /// Fits the training record and simulates the fresh one.
    pub fn measure(Records { training, fresh, initial_rows }: &Records, settings: &Volterra) -> Result<Self> {
        let measured = Split {
            initial_rows: *initial_rows,
            train: [training.inputs.clone(), training.outputs.clone()],
            test: [fresh.inputs.clone(), fresh.outputs.clone()],
            scored: FIRST_SCORED..fresh.inputs.nrows(),
        };
        let noise_free = Split { test: [fresh.inputs.clone(), fresh.truth.clone()], ..measured.clone() };
        let deviation = fresh.deviation(FIRST_SCORED);

        let start = Instant::now();
        let model = measured.fit(settings)?;
        let seconds = start.elapsed().as_secs_f64();

        let simulation = measured.simulate(&model)?;
        let simulated = simulation.mean();
        let summary = model.summary();
        let held_out_squares: Option<Vec<_>> =
            summary.outputs.iter().map(|output| Some(output.held_out_rmse?.powi(2))).collect();
        let mut warnings: Vec<_> = summary.warnings.iter().map(kind).collect();
        warnings.sort();
        warnings.dedup();
        Ok(Self {
            error: noise_free.rmse(simulated) / deviation,
            noise: noise_free.rmse(fresh.outputs.as_ref()) / deviation,
            held_out_over_fresh: held_out_squares.map(|squares| mean(&squares).sqrt() / measured.rmse(simulated)),
            coverage: simulation.sd().map(|sd| measured.coverage(simulated, sd)),
            truth_coverage: simulation.model_sd().map(|sd| noise_free.coverage(simulated, sd)),
            seconds,
            warnings,
        })
    }
}

/// The name of the variant.
fn kind(warning: &Warning) -> String {
    format!("{warning:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}
