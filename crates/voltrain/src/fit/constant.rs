//! The model without any response, which every other must beat by more than chance.

use faer::Mat;
use voltrain_bayes::Inference;
use voltrain_lift::{Lifted, Span};
use voltrain_mvals::Data;
use voltrain_tt::{Core, TensorTrain};

use super::data::thinned;
use super::linear::Window;
use super::search::{Draft, HeldOut, Refit, Request, Seen, Trial};
use crate::progress::Watch;
use crate::{Member, Past, Result, TrainMember};

/// Its variance falls with the rows, and is negligible by this many.
const MOST_ROWS: usize = 10_000;

struct Constant<'a> {
    window: &'a Window<'a>,
}

pub(super) fn trial<'a>(window: &'a Window<'a>, held_out: &HeldOut) -> Trial<'a> {
    let of_fold = |fold: usize| std::iter::repeat_n(window.mean(Some(fold)), Span::count(&window.folds[fold].held_out));
    // Each input is scaled and multiplied by zero.
    let size = 2 * window.signals.wiring().0.len() + 2;
    Trial {
        score: held_out.score((0..window.folds.len()).flat_map(of_fold).collect(), size),
        fit: Box::new(Constant { window }),
    }
}

impl Refit for Constant<'_> {
    /// A linear train on one feature that is always zero.
    fn refit(&self, request: Request, _: Watch<'_>) -> Result<Vec<Draft>> {
        let Self { window } = self;
        let inputs = window.lags.inputs();
        let lifting = window.signals.scaled_lags(1, &vec![0; inputs])?.with_basis(Mat::zeros(inputs, 1))?;
        let train = TensorTrain::new(vec![Core::new(1, 2, 1, vec![window.mean(None), 0.0])?])?;
        let rows = thinned(&window.rows, MOST_ROWS);
        let lifted = Lifted::new(&lifting, &window.signals.records, &rows)?;
        let targets = lifted.targets(&window.signals.records, |_, _| 0.0)?;
        let posterior = Inference::new(1.0).linearised(&train, &Data::new(&lifted, &targets)?, 1.0)?;
        let each = |value: f64| vec![value; Span::count(&window.held_out())];
        let variance = each((Span::count(&rows) as f64).recip());
        let seen = Seen {
            mean: each(window.mean(None)),
            variance,
            noise: None,
            input_sizes: each(0.0),
            knows_its_start: true,
        };
        let lifting = window.signals.among_all_inputs(&lifting)?;
        let scalings = window.signals.output_scalings();
        let finish = move |noise| {
            let member = TrainMember::with_posterior(lifting, posterior.with_noise_variance(noise)?, Past::Held)?;
            Ok(Member::of_train(request.output, scalings, member))
        };
        Ok(vec![Draft { rows: Span::count(&window.rows), seen, shared: None, finish: Box::new(finish) }])
    }
}
