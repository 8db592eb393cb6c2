//! Values of an input that are far from all the others, and that the system never received.
//!
//! An impact looks the same in the input. The difference is in the outputs, so a linear model decides.

use super::holes;
use crate::fit::data::{Dataset, Signals};
use crate::fit::linear::Pilot;
use crate::fit::series::robust_spread;
use crate::fit::tuning::TUNING;
use crate::{Result, Warning};

/// Marks the glitches as unknown.
pub(super) fn forget(data: &mut Dataset, signals: &Signals<'_>, pilot: &Pilot<'_>) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    for (input, signal) in signals.inputs.iter().enumerate() {
        let rows = outliers(data.input(input));
        let Some(&first) = rows.first() else { continue };
        let mut without = data.clone();
        rows.iter().for_each(|&row| without.inputs[(row, input)] = f64::NAN);
        if linear_error(&without, pilot)? < TUNING.damage.glitch_gain * linear_error(data, pilot)? {
            warnings.push(Warning::SpikesLeftOut {
                signal: signal.name.clone(),
                row: data.origins[first].row,
                count: rows.len(),
            });
            *data = without;
        }
    }
    Ok(warnings)
}

/// The few rows beyond a wide empty band around the rest. Heavy tails leave no such band at an ordinary distance.
fn outliers(values: &[f64]) -> Vec<usize> {
    let tuning = &TUNING.damage;
    let (median, deviation) = robust_spread(values);
    let distance = |row: usize| (values[row] - median).abs();
    let rows = || 0..values.len();
    let ordinary =
        rows().map(distance).filter(|&distance| distance <= tuning.ordinary_deviations * deviation).fold(0.0, f64::max);
    let beyond: Vec<_> = rows().filter(|&row| distance(row) > ordinary).collect();
    let far: Vec<_> = beyond.iter().copied().filter(|&row| distance(row) > tuning.glitch_distance * ordinary).collect();
    let apart = ordinary > 0.0 && 4 * far.len() >= 3 * beyond.len();
    if apart && (beyond.len() as f64) < tuning.most_glitches * values.len() as f64 { beyond } else { Vec::new() }
}

/// The product over the outputs.
fn linear_error(data: &Dataset, pilot: &Pilot<'_>) -> Result<f64> {
    let mut data = data.clone();
    holes::cut_long(&mut data)?;
    holes::fill(&mut data);
    let no_delays = vec![0; data.inputs.ncols()];
    let fits = (0..data.outputs.ncols()).map(|output| pilot.fit(&data, data.output(output), &no_delays));
    fits.map(|fit| Ok(fit?.map_or(1.0, |fit| fit.unexplained))).product()
}
