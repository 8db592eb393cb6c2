//! The posterior as the prior for new data.
//!
//! Forgetting multiplies the precision by f before each sample. That would also wear the prior away, until
//! directions that the input never excites had no bound; so once half the prior is gone it is put back, centred on
//! the current mean.

use voltrain_mvals::{Data, Design, KhatriRao, NormalEquations};

use super::Posterior;
use crate::covariance::{Covariance, Parameters};
use crate::subspace::Regression;
use crate::{Error, Result};

/// Blocks whose features are formed at a time.
const STAGE: usize = 4;

impl Posterior {
    /// Takes in `data`, whose rows are in time order; each row weighs `forgetting` times the next.
    ///
    /// With a factor of 1 an exact posterior equals the one from all data at once, however the data is cut. The
    /// features stay as they are. If this fails, the posterior is no longer usable.
    pub fn update(&mut self, data: &Data<'_>, forgetting: f64) -> Result<()> {
        if !(forgetting > 0.0 && forgetting <= 1.0) {
            return Err(Error::Forgetting(forgetting));
        }
        let subspace = self.subspace.clone();
        let regression = Regression::new(&subspace, data)?;
        let size = regression.dimensions();
        self.log_evidence = None;
        self.covariance.make_room(size.equations())?;
        match &mut self.covariance {
            Covariance::Parameters(parameters)
                if forgetting == 1.0 && Parameters::refactorises(size.equations(), size.unknowns()) =>
            {
                let step =
                    parameters.absorb_batch(NormalEquations::new(&regression, &self.weights), self.noise_variance)?;
                self.move_mean(&step);
            }
            _ => {
                let blocks = data.rows().blocks();
                for start in (0..blocks).step_by(STAGE) {
                    let (rows, targets) = KhatriRao::gather(&regression, start..blocks.min(start + STAGE));
                    self.absorb(&rows, &targets, forgetting)?;
                }
            }
        }
        if self.weights.iter().all(|weight| weight.is_finite()) {
            Ok(())
        } else {
            Err(voltrain_mvals::Error::Overflow.into())
        }
    }

    fn absorb(&mut self, rows: &KhatriRao, targets: &[f64], forgetting: f64) -> Result<()> {
        let outputs = self.subspace.outputs();
        let mut done = 0;
        while done < targets.len() {
            // The share is worn sample by sample, so that the prior returns at the same rows however the data is cut.
            let mut samples = 0;
            let mut kept = 1.0;
            while done + samples * outputs < targets.len() && (samples == 0 || self.prior_share > 0.5) {
                (samples, kept, self.prior_share) = (samples + 1, kept * forgetting, self.prior_share * forgetting);
            }
            let some = rows.subrows(done..done + samples * outputs);
            let noise: Vec<_> = (0..some.count())
                .map(|row| self.noise_variance / forgetting.powi((samples - 1 - row / outputs) as i32))
                .collect();
            let residuals: Vec<_> =
                targets[done..].iter().zip(some.apply(&self.weights)).map(|(y, mean)| y - mean).collect();
            let covariance = self.covariance.get_mut();
            if kept < 1.0 {
                covariance.inflate(kept.recip());
            }
            let step = covariance.absorb(&some, &noise, &residuals)?;
            if self.prior_share <= 0.5 {
                covariance.add_precision((1.0 - self.prior_share) * self.prior_precision)?;
                self.prior_share = 1.0;
            }
            self.move_mean(&step);
            done += some.count();
        }
        Ok(())
    }
}
