//! Data from a closed loop. A controller answers each disturbance, so a plain fit takes part of the disturbance for a
//! response to the input. Only what was new in the disturbance at each row is unrelated to the inputs so far. So the
//! rest of it is estimated, with a Box-Jenkins model, and taken out of the output.

use faer::{Mat, Par};
use voltrain_lift::{Lifting, Record, Span, lag_moments};
use voltrain_tt::linalg;

use crate::Result;
use crate::fit::data::Dataset;
use crate::fit::linear::Pilot;
use crate::fit::series::{Whitener, average, difference, standardised, variance};
use crate::fit::tuning::TUNING;

/// A sign of a controller.
#[derive(Debug, Clone, Copy)]
pub(super) struct Loop {
    pub input: usize,
    /// Whether it acts within the sample, which a plant with feed-through cannot be told from.
    pub is_prompt: bool,
}

impl Loop {
    /// Feedback biases a model only through a disturbance, which it leaves `unexplained` as a share of the variance.
    pub fn matters(self, unexplained: f64) -> bool {
        unexplained
            > if self.is_prompt { TUNING.feedback.prompt_disturbance } else { TUNING.feedback.least_disturbance }
    }
}

/// The one of the `used` inputs that answers `output` most, if any clearly does: the past of the output then tells
/// more about its next value than the past of the inputs does (Granger's test).
pub(super) fn find(data: &Dataset, output: &[f64], used: &[usize]) -> Result<Option<Loop>> {
    let tuning = &TUNING.feedback;
    let rows = data.rows().min(tuning.most_rows);
    let lags = tuning.lags.min(rows / (tuning.rows_per_lag * (used.len() + 1)));
    if lags < 2 {
        return Ok(None);
    }
    let columns: Vec<_> = used
        .iter()
        .map(|&input| data.input(input))
        .chain([output])
        .map(|signal| standardised(&signal[..rows]))
        .collect();
    let signals = Mat::from_fn(rows, columns.len(), |row, column| columns[column][row]);
    let records = [Record::new(signals.as_ref(), signals.as_ref())?];
    let past = Lifting::new(columns.len(), lags)?.with_delays(&vec![1; columns.len()])?;
    let spans =
        data.pieces.iter().map(|piece| Span { record: 0, rows: (piece.start + lags).min(rows)..piece.end.min(rows) });
    let spans: Vec<_> = spans.filter(|span| !span.rows.is_empty()).collect();
    let count = Span::count(&spans) as f64;
    if count < (tuning.rows_per_lag * lags) as f64 {
        return Ok(None);
    }
    // The moments are of the inputs' lags, the output's lags, a constant and the next values. Their Cholesky factor
    // splits each next value into what each of those adds in turn.
    let mut moments = lag_moments(&past, &records, &spans, |_, value| value)? / count;
    (0..moments.nrows()).for_each(|i| moments[(i, i)] += tuning.floor);
    let lower = linalg::cholesky(moments, Par::Seq)?.lower;
    let output_lags = used.len() * lags..columns.len() * lags;
    let next = output_lags.end + 1;
    let share = |k: usize| {
        let row = lower.row(next + k);
        row.get(output_lags.clone()).squared_norm_l2() / row.get(output_lags.start..).squared_norm_l2()
    };
    let next_output = lower.row(next + used.len());
    let mut coefficients = next_output.get(..next).transpose().to_owned();
    linalg::solve_upper(lower.get(..next, ..next).transpose(), coefficients.as_mat_mut(), Par::Seq);
    // A controller that acts within the sample leaves little for the past to tell. It shows as a strong prompt
    // relation that opposes the later response.
    let opposes = |k: usize| {
        let prompt = next_output[next + k] / next_output.get(next..).norm_l2();
        let own = lower.row(next + k);
        let coloured = own.get(..next).squared_norm_l2() > tuning.prompt.powi(2) * own.squared_norm_l2();
        prompt * coefficients[k * lags] < 0.0 && prompt.abs() > tuning.prompt && coloured
    };
    let answers = |&k: &usize| share(k) > tuning.least_share + tuning.chance * lags as f64 / count;
    let late = (0..used.len()).filter(answers).max_by(|&a, &b| share(a).total_cmp(&share(b)));
    let prompt = (0..used.len()).find(|&k| opposes(k));
    Ok(late.or(prompt).map(|k| Loop { input: used[k], is_prompt: late.is_none() }))
}

/// The part of the disturbance that its own past foretells, if leaving it in biases the model that `simulated`.
pub(super) fn foreseen_disturbance(
    data: &Dataset,
    measured: &[f64],
    simulated: &[f64],
    used: &[usize],
    delays: &[usize],
    pilot: &Pilot<'_>,
) -> Result<Option<Vec<f64>>> {
    let tuning = &TUNING.feedback;
    let Some(linear) = box_jenkins(data, measured, used, delays, pilot)? else { return Ok(None) };
    // The model may have found a nonlinearity, or only have bent itself to the disturbance.
    let corrected = box_jenkins(data, &difference(measured, simulated), used, delays, pilot)?;
    let best = corrected
        .filter(|own| variance(&own.innovations) < tuning.nonlinear_gain * variance(&linear.innovations))
        .unwrap_or(linear);
    let bias = difference(&difference(measured, simulated), &best.disturbance);
    let foreseen = difference(&best.disturbance, &best.innovations)
        .into_iter()
        .map(|value| if value.is_nan() { 0.0 } else { value });
    Ok((variance(&bias) > tuning.least_bias * variance(measured)).then(|| foreseen.collect()))
}

/// What a linear model leaves of a signal, and what is new in that at each row.
struct Leftover {
    disturbance: Vec<f64>,
    innovations: Vec<f64>,
}

/// Fits the response to filtered signals and the filter to what is left, in turn. There is no result for a plant
/// whose response does not fade.
fn box_jenkins(
    data: &Dataset,
    signal: &[f64],
    used: &[usize],
    delays: &[usize],
    pilot: &Pilot<'_>,
) -> Result<Option<Leftover>> {
    let tuning = &TUNING.feedback;
    let pilot = pilot.shortened(tuning.memory);
    let centred = |values: Vec<f64>| {
        let mean = average(&values);
        values.into_iter().map(|value| value - mean).collect::<Vec<_>>()
    };
    let whitener = |disturbance: &[f64]| Whitener::new(disturbance, tuning.noise_order, 0.0);
    let mut disturbance = centred(signal.to_vec());
    let mut lingers = false;
    for _ in 0..tuning.rounds {
        let filter = whitener(&disturbance);
        let Some(linear) = pilot.fit_filtered(data, used, signal, delays, |values| filter.apply(values))? else {
            return Ok(None);
        };
        disturbance = centred(difference(signal, &linear.simulate(data)));
        lingers = linear.lingers;
    }
    Ok((!lingers).then(|| Leftover { innovations: whitener(&disturbance).apply(&disturbance), disturbance }))
}
