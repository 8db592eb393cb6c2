//! The stored form of liftings, trains and their posteriors, which all formats share. Frozen: never edit a type here.

use std::ops::Range;

use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};
use voltrain_bayes::{CovarianceParts, PosteriorParts};
use voltrain_tt::{MAX_ENTRIES, TensorTrain};

use crate::{Error, Past, Result, TrainMember};

/// Column by column.
#[derive(Serialize, Deserialize)]
pub(super) struct Matrix {
    rows: usize,
    columns: usize,
    data: Vec<f64>,
}

/// Each column from the diagonal down.
#[derive(Serialize, Deserialize)]
pub(super) struct Triangle {
    size: usize,
    data: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Lifting {
    memory: usize,
    delays: Vec<usize>,
    offsets: Vec<f64>,
    scales: Vec<f64>,
    basis: Option<Matrix>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Weights {
    Train(Train),
    Posterior(Box<Posterior>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Train {
    cores: Vec<Core>,
    centre: Option<usize>,
}

/// Entry (a, i, b) is at a + left·(i + mode·b).
#[derive(Serialize, Deserialize)]
struct Core {
    left: usize,
    mode: usize,
    right: usize,
    data: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Posterior {
    left: Train,
    right: Train,
    cores: Range<usize>,
    weights: Vec<f64>,
    covariance: Covariance,
    noise_variance: f64,
    prior_precision: f64,
    prior_share: f64,
    log_evidence: Option<f64>,
}

#[derive(Serialize, Deserialize)]
enum Covariance {
    Samples { precision: f64, lifted: Matrix, environment: Matrix, noise: Vec<f64>, lower: Triangle },
    Parameters { lower: Triangle },
    Kronecker { lifted_axes: Matrix, environment_axes: Matrix, precisions: Matrix },
}

fn check_entries(data: &[f64], expected: Option<usize>) -> Result<()> {
    if expected != Some(data.len()) {
        return Err(Error::InvalidModel("a matrix has the wrong number of entries"));
    }
    if data.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(Error::InvalidModel("a matrix is not finite")) }
}

impl Matrix {
    pub fn write(matrix: MatRef<'_, f64>) -> Self {
        let mut data = Vec::with_capacity(matrix.nrows() * matrix.ncols());
        matrix.col_iter().for_each(|column| data.extend(column.iter()));
        Self { rows: matrix.nrows(), columns: matrix.ncols(), data }
    }

    pub fn read(self) -> Result<Mat<f64>> {
        // An empty matrix has no entries to vouch for its other side.
        let entries = self.rows.checked_mul(self.columns).filter(|_| self.rows.max(self.columns) <= MAX_ENTRIES);
        check_entries(&self.data, entries)?;
        Ok(MatRef::from_column_major_slice(&self.data, self.rows, self.columns).to_owned())
    }
}

impl Triangle {
    pub fn write(lower: &Mat<f64>) -> Self {
        let columns: Vec<_> = (0..lower.ncols()).map(|j| &lower.col_as_slice(j)[j..]).collect();
        Self { size: lower.nrows(), data: columns.concat() }
    }

    pub fn read(self) -> Result<Mat<f64>> {
        check_entries(&self.data, self.size.checked_mul(self.size.saturating_add(1)).map(|twice| twice / 2))?;
        let mut lower = Mat::zeros(self.size, self.size);
        let mut rest = &self.data[..];
        for j in 0..self.size {
            let column;
            (column, rest) = rest.split_at(self.size - j);
            lower.col_as_slice_mut(j)[j..].copy_from_slice(column);
        }
        Ok(lower)
    }
}

impl Lifting {
    pub fn write(lifting: &voltrain_lift::Lifting) -> Self {
        Self {
            memory: lifting.memory(),
            delays: lifting.delays().to_vec(),
            offsets: lifting.offsets().to_vec(),
            scales: lifting.scales().to_vec(),
            basis: lifting.basis().map(Matrix::write),
        }
    }

    fn read(self) -> Result<voltrain_lift::Lifting> {
        let lifting = voltrain_lift::Lifting::new(self.delays.len(), self.memory)?.with_delays(&self.delays)?;
        let lifting = lifting.with_scaling(&self.offsets, &self.scales)?;
        Ok(match self.basis {
            Some(basis) => lifting.with_basis(basis.read()?)?,
            None => lifting,
        })
    }
}

impl Weights {
    /// Of a train with a posterior only the posterior is stored, so the two cannot disagree.
    pub fn write(member: &TrainMember) -> Self {
        match member.posterior() {
            Some(posterior) => Self::Posterior(Box::new(Posterior::write(posterior.to_parts()))),
            None => Self::Train(Train::write(member.train())),
        }
    }

    pub fn read(self, lifting: Lifting, past: Past) -> Result<TrainMember> {
        match self {
            Self::Train(train) => TrainMember::new(lifting.read()?, train.read()?, past),
            Self::Posterior(posterior) => TrainMember::with_posterior(lifting.read()?, posterior.read()?, past),
        }
    }
}

impl Train {
    fn write(train: &TensorTrain) -> Self {
        let core = |core: &voltrain_tt::Core| Core {
            left: core.left(),
            mode: core.mode(),
            right: core.right(),
            data: core.data().to_vec(),
        };
        Self { cores: train.cores().iter().map(core).collect(), centre: train.centre() }
    }

    fn read(self) -> Result<TensorTrain> {
        let cores =
            self.cores.into_iter().map(|core| voltrain_tt::Core::new(core.left, core.mode, core.right, core.data));
        Ok(TensorTrain::with_centre(cores.collect::<voltrain_tt::Result<_>>()?, self.centre)?)
    }
}

impl Posterior {
    fn write(parts: PosteriorParts) -> Self {
        let matrix = |matrix: Mat<f64>| Matrix::write(matrix.as_ref());
        let covariance = match parts.covariance {
            CovarianceParts::Samples { precision, lifted, environment, noise, lower } => Covariance::Samples {
                precision,
                lifted: matrix(lifted),
                environment: matrix(environment),
                noise,
                lower: Triangle::write(&lower),
            },
            CovarianceParts::Parameters { lower } => Covariance::Parameters { lower: Triangle::write(&lower) },
            CovarianceParts::Kronecker { lifted_axes, environment_axes, precisions } => Covariance::Kronecker {
                lifted_axes: matrix(lifted_axes),
                environment_axes: matrix(environment_axes),
                precisions: matrix(precisions),
            },
        };
        Self {
            left: Train::write(&parts.left),
            right: Train::write(&parts.right),
            cores: parts.cores,
            weights: parts.weights,
            covariance,
            noise_variance: parts.noise_variance,
            prior_precision: parts.prior_precision,
            prior_share: parts.prior_share,
            log_evidence: parts.log_evidence,
        }
    }

    fn read(self) -> Result<voltrain_bayes::Posterior> {
        let covariance = match self.covariance {
            Covariance::Samples { precision, lifted, environment, noise, lower } => CovarianceParts::Samples {
                precision,
                lifted: lifted.read()?,
                environment: environment.read()?,
                noise,
                lower: lower.read()?,
            },
            Covariance::Parameters { lower } => CovarianceParts::Parameters { lower: lower.read()? },
            Covariance::Kronecker { lifted_axes, environment_axes, precisions } => CovarianceParts::Kronecker {
                lifted_axes: lifted_axes.read()?,
                environment_axes: environment_axes.read()?,
                precisions: precisions.read()?,
            },
        };
        Ok(voltrain_bayes::Posterior::from_parts(PosteriorParts {
            left: self.left.read()?,
            right: self.right.read()?,
            cores: self.cores,
            weights: self.weights,
            covariance,
            noise_variance: self.noise_variance,
            prior_precision: self.prior_precision,
            prior_share: self.prior_share,
            log_evidence: self.log_evidence,
        })?)
    }
}
