//! From a trial to a member: its candidate fitted on all rows, with a posterior.

use voltrain_bayes::{Inference, Posterior};
use voltrain_lift::{Lifted, Lifting, Span, measured_spans};
use voltrain_mvals::Data;
use voltrain_tt::TensorTrain;

use super::cross_validation::{CrossValidation, Depth, Fitted, Validated};
use super::features::Features;
use crate::fit::data::thinned;
use crate::fit::linear::Response;
use crate::fit::search::{Draft, Refit, Request, Seen};
use crate::fit::tuning::TUNING;
use crate::progress::Watch;
use crate::{Member, Past, Result, TrainMember};

/// At most a million rows, spread evenly over a longer record.
const DEPTH: Depth = Depth { rows: 1_000_000, sweeps: 3 };

pub(super) struct Finalist<'a> {
    pub folds: &'a CrossValidation<'a>,
    pub trial: &'a Validated,
}

impl Refit for Finalist<'_> {
    /// Starts from the trial's first fold.
    fn refit(&self, request: Request, watch: Watch<'_>) -> Result<Vec<Draft>> {
        let Self { folds, trial } = self;
        let candidate = &trial.candidate;
        let features = self.features()?;
        let lifting = features.lifting(folds.window(), candidate.features, candidate.scale)?;
        let rows = self.rows(&lifting, request.error);
        let start = folds.start(candidate, &features, Some((candidate, &trial.fits[0])), 0)?;
        let Fitted { train, bound, .. } = folds.fit(candidate, &lifting, start, &rows, DEPTH, watch)?;
        let posterior = request.with_posterior.then(|| self.posterior(&lifting, &train, &rows, request.members));
        let posterior = posterior.transpose()?;
        let seen = posterior.as_ref().map(|posterior| self.seen(&lifting, posterior)).transpose()?;
        let lifting = folds.window().signals.among_all_inputs(&lifting)?;
        let scalings = folds.window().signals.output_scalings();
        let finish = move |noise| {
            let member = match posterior {
                Some(posterior) => {
                    TrainMember::with_posterior(lifting, posterior.with_noise_variance(noise)?, Past::Held)
                }
                None => {
                    let (lifting, train) = lifting.folded(train)?;
                    TrainMember::new(lifting, train, Past::Held)
                }
            };
            Ok(Member::of_train(request.output, scalings, member?.with_bound(bound)?))
        };
        Ok(vec![Draft {
            rows: Span::count(&rows),
            seen: seen.unwrap_or_default(),
            shared: None,
            finish: Box::new(finish),
        }])
    }
}

impl Finalist<'_> {
    fn features(&self) -> Result<Features> {
        let Validated { candidate, fits, .. } = self.trial;
        let response = match candidate.recipe.sharpened {
            0 => self.folds.stage.response.clone(),
            _ => Response::mean(&fits.iter().map(|fit| &*fit.features.response).collect::<Vec<_>>()).into(),
        };
        Features::new(self.folds.given(), self.folds.window(), &candidate.recipe, response, fits[0].features.most)
    }

    /// The smaller the `error`, the further into a record the unknown past shows.
    fn rows(&self, lifting: &Lifting, error: f64) -> Vec<Span> {
        let window = self.folds.window();
        let skip = window.skip.max(self.folds.stage.unknown_past.rows_showing(error));
        let rows = measured_spans(&window.signals.records, lifting.warm_up().min(skip));
        if 2 * Span::count(&rows) < Span::count(&window.rows) {
            window.rows.clone()
        } else {
            thinned(&rows, DEPTH.rows)
        }
    }

    /// For a noise variance of 1.
    fn posterior(&self, lifting: &Lifting, train: &TensorTrain, rows: &[Span], members: usize) -> Result<Posterior> {
        let records = &self.folds.window().signals.records;
        let lifted = Lifted::new(lifting, records, rows)?;
        // The mean stays where the fit put it, so the outputs play no part.
        let targets = lifted.targets(records, |_, _| 0.0)?;
        let mut inference = Inference::new(1.0);
        if members * train.parameters().min(Span::count(rows)).pow(2) > TUNING.trains.exact_entries {
            inference.exact_flops = 0.0;
        }
        Ok(inference.linearised(train, &Data::new(&lifted, &targets)?, self.ridge())?)
    }

    fn seen(&self, lifting: &Lifting, posterior: &Posterior) -> Result<Seen> {
        let window = self.folds.window();
        let lifted = Lifted::new(lifting, &window.signals.records, &window.held_out())?.for_many_passes();
        let prediction = posterior.predict(&lifted)?;
        Ok(Seen {
            mean: prediction.mean.col_as_slice(0).to_vec(),
            variance: prediction.model_variance.col_as_slice(0).to_vec(),
            noise: self.folds.given_noise().or(self.folds.given().precision.map(|precision| self.ridge() / precision)),
            knows_its_start: false,
            input_sizes: lifted.feature_lengths(),
        })
    }

    fn ridge(&self) -> f64 {
        self.folds.solver(&self.trial.candidate).ridge
    }
}
