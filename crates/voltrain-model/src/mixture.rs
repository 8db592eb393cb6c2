//! The rule that combines members: a mixture's variance is its components' own plus the spread between their means.

use crate::Scaling;

/// One member's view of some values.
#[derive(Debug, Clone, Copy)]
pub struct Component<'a> {
    /// Its share. The shares sum to 1.
    pub weight: f64,
    /// From the units of `mean` to those of the result.
    pub scaling: Scaling,
    /// The expected values.
    pub mean: &'a [f64],
    /// Their variances; empty counts as zero.
    pub variance: &'a [f64],
}

/// Writes the mean of the mixture, and its variance unless `variance` is empty.
pub fn mix(components: &[Component<'_>], mean: &mut [f64], variance: &mut [f64]) {
    mean.fill(0.0);
    variance.fill(0.0);
    for part in components {
        mean.iter_mut().zip(part.mean).for_each(|(sum, &own)| *sum += part.weight * part.scaling.undo(own));
    }
    for part in components {
        for ((sum, &own), &centre) in variance.iter_mut().zip(part.mean).zip(&*mean) {
            *sum += part.weight * (part.scaling.undo(own) - centre).powi(2);
        }
        let gain = part.weight * part.scaling.scale * part.scaling.scale;
        variance.iter_mut().zip(part.variance).for_each(|(sum, own)| *sum += gain * own);
    }
}
