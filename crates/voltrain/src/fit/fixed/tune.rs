//! The precision and the noise variance of `map` and `bamvals`, where they are not given.

use rayon::prelude::*;
use voltrain_lift::{Lifted, Span, simulate};
use voltrain_mvals::{Data, MinimumNorm, Ridge, Sweeps, solve_core};
use voltrain_tt::TensorTrain;

use super::problem::{Problem, mean_squares};
use crate::fit::data::{FEWEST_ROWS, Folds, thinned};
use crate::progress::Watch;
use crate::{Error, Method, Result};

/// Rows that are enough to choose a ridge weight on.
const TUNING_ROWS: usize = 20_000;
/// The ridge falls by this factor a step, for at most this many steps, or this many without any change.
const STEP: f64 = 0.2;
const MOST_STEPS: usize = 60;
const PLATEAU_STEPS: usize = 12;

impl Problem<'_> {
    /// Chooses whichever of the precision and the noise variance is missing, on held-out blocks. Also gives the
    /// held-out mean squared error of each output.
    pub fn tune(
        &self,
        start: &TensorTrain,
        precision: Option<f64>,
        noise: Option<f64>,
        watch: Watch<'_>,
    ) -> Result<((f64, f64), Vec<f64>)> {
        let records = &self.signals.records;
        let rows = thinned(&self.rows, TUNING_ROWS);
        if Span::count(&rows) < FEWEST_ROWS {
            return Err(Error::TooFewRows {
                found: Span::count(&rows),
                needed: FEWEST_ROWS,
                remedy: "give the precision and the noise variance",
            });
        }
        let lift = |rows: &[Span]| -> Result<_> {
            let lifted = Lifted::new(&self.lifting, records, rows)?.for_many_passes();
            let targets = lifted.targets(records, |output, y| self.scalings[output].apply(y))?;
            Ok((lifted, targets))
        };
        let folds = Folds::of_rows(rows.clone(), None)
            .folds
            .iter()
            .map(|fold| Ok((lift(&fold.fitted)?, lift(&fold.held_out)?)))
            .collect::<Result<Vec<_>>>()?;
        let data =
            folds.iter().map(|((lifted, targets), _)| Ok(Data::new(lifted, targets)?)).collect::<Result<Vec<_>>>()?;
        let stage = "choosing the prior";
        let core = self.core()?;
        let rough = Sweeps { tolerance: 0.01, most: self.fixed.sweeps.most.min(10), ..self.fixed.sweeps };
        let mut trains = match self.plan.method {
            Method::Map => vec![start.clone(); data.len()],
            _ => data
                .par_iter()
                .map(|data| Ok(watch.part(0.0, 0.0).sweep(stage, &rough, start.clone(), data, &MinimumNorm)?.train))
                .collect::<Result<_>>()?,
        };
        // The path starts where the prior outweighs the strongest direction in the data, and falls until it stops helping.
        let top = Span::count(&rows) as f64 * data[0].axes()?.values[0].powi(self.shape.order() as i32);
        let mut path: Vec<(f64, f64, Vec<f64>)> = Vec::new();
        for ridge in std::iter::successors(Some(top), |ridge| Some(ridge * STEP)).take(MOST_STEPS) {
            let watch = watch.part(path.len() as f64 / 16.0, path.len() as f64 / 16.0);
            let errors = trains.par_iter_mut().zip(&data).zip(&folds).map(|((train, data), (_, (lifted, targets)))| {
                if self.plan.method == Method::Map {
                    // From the start each time: under a strong prior, ranks collapse and would not come back.
                    *train = watch.sweep(stage, &rough, start.clone(), data, &Ridge::new(ridge))?.train;
                } else {
                    watch.report(stage, 0.0)?;
                    solve_core(train, core, data, &Ridge { ridge, steps: 50 })?;
                }
                Ok(mean_squares(&simulate(train, lifted)?, targets))
            });
            let errors = errors.collect::<Result<Vec<_>>>()?;
            let errors: Vec<f64> = (0..self.scalings.len())
                .map(|k| errors.iter().map(|fold| fold[k]).sum::<f64>() / folds.len() as f64)
                .collect();
            let error = (errors.iter().sum::<f64>() / errors.len() as f64).max(f64::MIN_POSITIVE.sqrt());
            path.push((error, ridge, errors));
            // Raw signals with an offset leave long plateaus on the way down, so only a rise ends the path soon.
            let (at, least) = path
                .iter()
                .map(|step| step.0)
                .enumerate()
                .fold((0, f64::INFINITY), |best, next| if next.1 < 0.999 * best.1 { next } else { best });
            if path.len() - 1 - at >= if error > 1.02 * least { 3 } else { PLATEAU_STEPS } {
                break;
            }
        }
        let least = |of: &dyn Fn(usize) -> f64| (0..path.len()).min_by(|&a, &b| of(a).total_cmp(&of(b))).unwrap_or(0);
        let mut at = least(&|step| path[step].0);
        // With the precision given, the noise variance must be the error of the fit that it leads to. Of the values
        // that bear themselves out, going up from the least error finds the smallest.
        for precision in precision.into_iter().cycle().take(path.len()) {
            at = least(&|step| (path[step].1 / (precision * path[at].0)).ln().abs());
        }
        let (error, ridge, errors) = path.swap_remove(at);
        let noise = noise.unwrap_or(error);
        Ok(((precision.unwrap_or(ridge / noise), noise), errors))
    }
}
