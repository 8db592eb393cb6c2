//! The decaying, smooth prior over the lags of one input.
//!
//! K\[i, j\] = gain² · exp(−(i + j) / 2τ) · exp(−|i − j| / ℓ): a first-order Markov process along the lags, with an
//! envelope. Both its Cholesky factor and its tridiagonal inverse are known in closed form.

use faer::{Mat, MatRef};
use voltrain_lift::{Error, basis};

use crate::Result;

/// How an input's influence fades with the lag.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decay {
    /// τ: the lags over which the prior variance falls by a factor e.
    pub time: f64,
    /// ℓ: the lags over which neighbouring coefficients stay correlated.
    pub smoothness: f64,
    /// The prior standard deviation at lag 0.
    pub gain: f64,
}

impl Decay {
    /// A lag basis B with BBᵀ = K for each input in turn, for [`Lifting::with_basis`](voltrain_lift::Lifting::with_basis).
    ///
    /// A Tikhonov prior on a train over this basis makes every kernel of every order decay smoothly along each lag.
    pub fn basis(inputs: &[Decay], memory: usize) -> Result<Mat<f64>> {
        inputs.iter().try_for_each(Decay::check)?;
        let lags = inputs.len().saturating_mul(memory);
        Error::check_size(lags, lags)?;
        let factors: Vec<_> = inputs.iter().map(|decay| decay.factor(memory)).collect();
        Ok(basis::per_input(&factors.iter().map(Mat::as_ref).collect::<Vec<_>>()))
    }

    /// The diagonal of K⁻¹ over `memory` lags, and the entries just below it.
    pub fn inverse(&self, memory: usize) -> Result<(Vec<f64>, Vec<f64>)> {
        self.check()?;
        Error::check_size(memory, 2)?;
        let (carry, fresh) = self.markov();
        let weight = |i: usize, j: usize| (self.envelope(i) * self.envelope(j) * fresh * fresh).recip();
        let own =
            |i: usize| if i == 0 { fresh * fresh } else { 1.0 } + if i + 1 < memory { carry * carry } else { 0.0 };
        Ok((
            (0..memory).map(|i| own(i) * weight(i, i)).collect(),
            (1..memory).map(|i| -carry * weight(i, i - 1)).collect(),
        ))
    }

    /// The prior variance of the response, Σ K\[i, j\]·`moments`\[i, j\], given the second moments of the lags.
    pub fn output_variance(&self, moments: MatRef<'_, f64>) -> Result<f64> {
        self.check()?;
        Error::check_count("columns of lag moments", moments.nrows(), moments.ncols())?;
        let (carried, envelope) = self.tables(moments.nrows());
        let below = |j: usize| (j..envelope.len()).map(|i| envelope[i] * carried[i - j] * moments[(i, j)]).sum::<f64>();
        Ok(envelope.iter().enumerate().map(|(j, size)| size * (2.0 * below(j) - size * moments[(j, j)])).sum())
    }

    /// The correlation at each distance, and the envelope at each lag.
    fn tables(&self, memory: usize) -> (Vec<f64>, Vec<f64>) {
        // Values that cannot matter are cut to zero before they become subnormal, and slow.
        let cut = |value: f64| if value < 1e-30 { 0.0 } else { value };
        let carried = (0..memory).map(|lag| cut((-(lag as f64) / self.smoothness).exp()));
        (carried.collect(), (0..memory).map(|lag| self.envelope(lag)).collect())
    }

    fn factor(&self, memory: usize) -> Mat<f64> {
        let (carried, envelope) = self.tables(memory);
        let (_, fresh) = self.markov();
        Mat::from_fn(memory, memory, |i, j| {
            if i < j { 0.0 } else { envelope[i] * carried[i - j] * if j == 0 { 1.0 } else { fresh } }
        })
    }

    /// The share of a coefficient carried to the next lag, and the size of what is new there.
    fn markov(&self) -> (f64, f64) {
        ((-self.smoothness.recip()).exp(), (-(-2.0 / self.smoothness).exp_m1()).sqrt())
    }

    /// The floor keeps K⁻¹ finite.
    fn envelope(&self, lag: usize) -> f64 {
        self.gain * (-(lag as f64) / (2.0 * self.time)).exp().max(1e-30)
    }

    fn check(&self) -> Result<()> {
        Error::check_positive("the decay time", self.time)?;
        Error::check_positive("the smoothness", self.smoothness)?;
        Ok(Error::check_positive("the prior gain", self.gain)?)
    }
}
