//! Signs in the data that a model should not be trusted.

use faer::{Mat, Par};
use voltrain_lift::{Span, lag_moments};
use voltrain_tt::linalg;

use super::data::{Signal, Signals, thinned};
use crate::{Result, Warning};

/// A fit that explains less of the held-out variance than this is poor.
const GOOD_FIT: f64 = 0.7;
/// Residuals worth fewer independent errors than this are a wander, not noise.
const WANDER: f64 = 20.0;
/// Up to this many values, an input cannot show a cubic.
const FEW_LEVELS: usize = 3;
/// Excitation is judged over this many lags, and is weak if it varies in no more ways than two sines do.
const LAGS: usize = 64;
const FEW_DIRECTIONS: usize = 4;
/// An output that spends this share of its rows at one extreme is clipped.
const CLIPPED: f64 = 0.01;
/// Standard deviations from the mean that make a value a glitch. An output must also be unexplained, so needs fewer.
const INPUT_SPIKE: f64 = 12.0;
const OUTPUT_SPIKE: f64 = 6.0;
const SHORT_RECORD: usize = 100;

/// What holds for every method and costs nothing to see.
pub(super) fn gaps_and_constants(signals: &Signals<'_>) -> Vec<Warning> {
    let inputs = signals.inputs.iter().filter(|input| input.is_constant());
    let mut warnings: Vec<_> = inputs.map(|input| Warning::ConstantInput { input: input.name.clone() }).collect();
    for output in &signals.outputs {
        if output.count < signals.samples() {
            warnings.push(Warning::MissingRows { output: output.name.clone(), rows: signals.samples() - output.count });
        }
        if output.is_constant() {
            warnings.push(Warning::ConstantOutput { output: output.name.clone() });
        }
    }
    warnings
}

/// Too little data, and inputs that vary too little or only together.
pub(super) fn inputs(signals: &Signals<'_>, name_spikes: bool) -> Result<Vec<Warning>> {
    let count = signals.inputs.len();
    let rows = signals.outputs.iter().map(|output| output.count).min().unwrap_or(0);
    let mut warnings = Vec::from_iter((rows < SHORT_RECORD).then_some(Warning::ShortRecord { rows }));
    let longest = signals.records.iter().map(|record| record.samples()).max().unwrap_or(0);
    let lags = (longest / 4).min(2048 / count).clamp(1, LAGS);
    let spans = signals
        .records
        .iter()
        .enumerate()
        .map(|(record, signals)| Span { record, rows: (lags - 1).min(signals.samples())..signals.samples() });
    let spans = thinned(&spans.collect::<Vec<_>>(), 100_000);
    let moments = lag_moments(&signals.scaled_lags(lags, &vec![0; count])?, &signals.records, &spans, |_, _| 0.0)?;
    // Gaussian elimination leaves on the diagonal what the inputs before do not explain.
    let mut left = Mat::from_fn(count, count, |p, q| moments[(p * lags, q * lags)]);
    for (p, signal) in signals.inputs.iter().enumerate().filter(|(_, signal)| !signal.is_constant()) {
        let values = signals.records.iter().flat_map(|record| record.inputs().col(p).iter().enumerate());
        warnings.extend(spike(
            signal,
            values
                .map(|(row, &value)| (row, signal.scaling().apply(value)))
                .filter(|(_, size)| name_spikes && size.abs() > INPUT_SPIKE),
        ));
        let input = signal.name.clone();
        if left[(p, p)] <= 1e-6 * moments[(p * lags, p * lags)] {
            warnings.push(Warning::DependentInput { input });
            continue;
        }
        left = Mat::from_fn(count, count, |i, j| left[(i, j)] - left[(i, p)] * left[(p, j)] / left[(p, p)]);
        let strengths = linalg::symmetric_eigen(moments.submatrix(p * lags, p * lags, lags, lags), Par::Seq)?.values;
        let directions = strengths.iter().filter(|&&strength| strength > 1e-3 * strengths[0]).count();
        if directions <= FEW_DIRECTIONS && lags > 2 * FEW_DIRECTIONS {
            warnings.push(Warning::WeakExcitation { input, directions });
        } else if let Some(levels) =
            few_levels(signals.records.iter().flat_map(|record| record.inputs().col(p).iter().copied()))
        {
            warnings.push(Warning::FewLevels { input, levels });
        }
    }
    Ok(warnings)
}

/// Among `held_out` rows, as (row, (measured, simulated)) of the scaled output, those that the model finds no cause for.
pub(super) fn output_spike<'a>(
    signal: &Signal,
    held_out: impl Iterator<Item = (usize, (&'a f64, &'a f64))>,
) -> Option<Warning> {
    let unexplained =
        held_out.filter(|&(_, (measured, simulated))| measured.abs() > OUTPUT_SPIKE.max(3.0 * simulated.abs()));
    spike(signal, unexplained.map(|(row, (&measured, _))| (row, measured)))
}

/// Names the largest of the (row, standard deviations) found, unless there are so many that they belong to the signal.
fn spike(signal: &Signal, found: impl Iterator<Item = (usize, f64)>) -> Option<Warning> {
    let found: Vec<_> = found.collect();
    let &(row, size) = found.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
    (found.len() <= 10).then(|| Warning::Spike {
        signal: signal.name.clone(),
        row,
        size: size.abs(),
        count: found.len(),
    })
}

/// If the mean squared `error`, over the output's variance, is large.
pub(super) fn poor_fit(signal: &Signal, error: f64) -> Option<Warning> {
    (1.0 - error < GOOD_FIT && !signal.is_constant())
        .then(|| Warning::PoorFit { output: signal.name.clone(), explained: 1.0 - error })
}

fn few_levels(mut values: impl Iterator<Item = f64>) -> Option<usize> {
    let mut levels = Vec::new();
    let few = values.all(|value| {
        if !levels.contains(&value) {
            levels.push(value);
        }
        levels.len() <= FEW_LEVELS
    });
    few.then_some(levels.len())
}

/// What no train can follow in the only output of `signals`, given its scaled held-out `error`, how many `independent` errors that rests
/// on, and whether the linear response `lingers`.
pub(super) fn beyond_trains(signals: &Signals<'_>, error: f64, independent: f64, lingers: bool) -> Vec<Warning> {
    let signal = &signals.outputs[0];
    let mut warnings = Vec::new();
    if signal.is_constant() {
        return warnings;
    }
    let output = || signal.name.clone();
    let poor = poor_fit(signal, error);
    if lingers || poor.is_some() && independent < WANDER && signal.count >= SHORT_RECORD {
        warnings.push(Warning::NoFadingMemory { output: output() });
    }
    let values = || signals.records.iter().flat_map(|record| record.outputs().col(0).iter().copied());
    for level in [signal.min, signal.max] {
        // A coarse converter also repeats its extreme, but no more often than the values beside it.
        let distances = || values().map(|value| (value - level).abs() / (signal.max - signal.min));
        let step = distances().filter(|&distance| distance >= 1e-4).fold(1.0, f64::min);
        let at = distances().filter(|&distance| distance < 1e-4).count();
        let near = distances().filter(|distance| (1e-4..0.02f64.max(1.5 * step)).contains(distance)).count();
        let share = at as f64 / signal.count as f64;
        if share >= CLIPPED && at >= 5 && at > near && few_levels(values().filter(|value| !value.is_nan())).is_none() {
            warnings.push(Warning::Clipped { output: output(), level, share });
        }
    }
    warnings
}

/// If no bond has as high a rank as was `asked`.
pub(super) fn lowered_ranks(asked: Option<&[usize]>, used: Vec<usize>) -> Option<Warning> {
    let asked = asked.filter(|asked| used.iter().max().is_some_and(|used| Some(used) < asked.iter().max()))?;
    Some(Warning::RanksLowered { asked: asked.to_vec(), used })
}
