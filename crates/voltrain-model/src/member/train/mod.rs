//! A member that is a Volterra train: a polynomial in the last few inputs.

mod entries;
mod expand;
mod learn;
mod run;

use std::ops::Range;

use faer::{Mat, MatRef};
use voltrain_bayes::{Form, Posterior};
use voltrain_lift::{Bound, Lifted, Lifting, Record, StoredRows};
use voltrain_mvals::MAX_ORDER;
use voltrain_tt::{Core, TensorTrain};

pub(crate) use entries::digits;

use super::Scaling;
use super::seam::{Behaviour, Expansion, Lesson, Moments, Run, Structure, Tangent};
use crate::program::{Term, TrainTerm};
use crate::{Error, Result};

/// What a train takes the inputs to have been before a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Past {
    /// Exactly zero, as in the paper. Its signals are raw, and it learns from every row.
    Zeros,
    /// Unknown, with the training mean standing in. It learns only from rows with a complete history.
    Mean,
    /// Unknown, with the first input standing in. It learns only from rows with a complete history.
    Held,
}

/// A lifting and the train that multiplies its rows, with or without a posterior.
#[derive(Debug, Clone, PartialEq)]
pub struct TrainMember {
    lifting: Lifting,
    /// With a posterior, its mean.
    train: TensorTrain,
    posterior: Option<Posterior>,
    past: Past,
    bound: Option<Bound>,
}

impl TrainMember {
    /// Without a posterior.
    pub fn new(lifting: Lifting, train: TensorTrain, past: Past) -> Result<Self> {
        lifting.check_train(&train)?;
        if train.order() > MAX_ORDER {
            return Err(voltrain_mvals::Error::Order(train.order()).into());
        }
        Ok(Self { lifting: lifting.with_held_start(past == Past::Held), train, posterior: None, past, bound: None })
    }

    /// With a posterior, whose mean is the train.
    pub fn with_posterior(lifting: Lifting, posterior: Posterior, past: Past) -> Result<Self> {
        let mean = Self::new(lifting, posterior.mean()?, past)?;
        Ok(Self { posterior: Some(posterior), ..mean })
    }

    /// With limits on what it does outside its data, or without.
    pub fn with_bound(self, bound: Option<Bound>) -> Result<Self> {
        bound.iter().try_for_each(|bound| bound.check(&self.train))?;
        Ok(Self { bound, ..self })
    }

    /// The limits on what it does outside its data.
    pub fn bound(&self) -> Option<&Bound> {
        self.bound.as_ref()
    }

    /// How inputs become the rows that its train multiplies.
    pub fn lifting(&self) -> &Lifting {
        &self.lifting
    }

    /// Its weights; with a posterior, their mean.
    pub fn train(&self) -> &TensorTrain {
        &self.train
    }

    /// The posterior of its weights.
    pub fn posterior(&self) -> Option<&Posterior> {
        self.posterior.as_ref()
    }

    /// How it treats the time before a record.
    pub fn past(&self) -> Past {
        self.past
    }

    fn describe(&self, posterior: &Posterior) -> String {
        let cores = match posterior.cores() {
            cores if cores.len() < self.train.order() => format!("core {}", cores.end),
            _ => "all cores".into(),
        };
        let form = if posterior.form() == Form::Kronecker { "Kronecker-approximate" } else { "exact" };
        let evidence = posterior.log_evidence().map(|evidence| format!(", log evidence {}", crate::Figure(evidence)));
        format!("{cores}, {form} covariance{}", evidence.unwrap_or_default())
    }
}

impl Behaviour for TrainMember {
    fn inputs(&self) -> usize {
        self.lifting.inputs()
    }

    fn outputs(&self) -> usize {
        self.train.leading_rank()
    }

    fn has_posterior(&self) -> bool {
        self.posterior.is_some()
    }

    fn structure(&self) -> Structure {
        Structure {
            kind: "volterra",
            delays: self.lifting.delays().iter().map(|&delay| delay as isize).collect(),
            order: Some(self.train.order()),
            ranks: Some(self.train.ranks()),
            memory: Some(self.lifting.memory()),
            features: Some(self.lifting.width() - 1),
            posterior: self.posterior().map(|posterior| self.describe(posterior)),
            ..Structure::default()
        }
    }

    fn warm_up(&self) -> usize {
        self.lifting.warm_up()
    }

    fn unusable_rows(&self) -> usize {
        if self.past == Past::Zeros { 0 } else { self.warm_up() }
    }

    fn believes_every_row(&self) -> bool {
        self.past == Past::Zeros
    }

    fn order(&self) -> usize {
        self.train.order()
    }

    fn lags(&self, input: usize) -> Range<usize> {
        let delay = self.lifting.delays()[input];
        delay..delay + self.lifting.memory()
    }

    fn operating_point(&self) -> Option<Vec<f64>> {
        (self.past != Past::Zeros).then(|| self.lifting.offsets().to_vec())
    }

    fn start<'a>(&'a self, inputs: MatRef<'a, f64>, bands: bool) -> Result<Box<dyn Run + 'a>> {
        let rows = Lifted::whole(&self.lifting, inputs)?;
        Ok(Box::new(run::Response::new(rows, self, bands)?))
    }

    fn start_orders<'a>(&'a self, inputs: MatRef<'a, f64>, levels: &[f64], orders: usize) -> Result<Box<dyn Run + 'a>> {
        let rows = Lifted::whole(&self.lifting, inputs)?;
        Ok(Box::new(run::Orders::new(rows, self, &self.lifting.steady_row(levels), orders)?))
    }

    fn input_sizes(&self, inputs: MatRef<'_, f64>) -> Result<Vec<f64>> {
        Ok(Lifted::whole(&self.lifting, inputs)?.feature_lengths())
    }

    fn expand<'a>(&'a self, levels: &[f64], bands: bool) -> Result<Box<dyn Expansion + 'a>> {
        let posterior = self.posterior().filter(|_| bands);
        Ok(Box::new(expand::About::new(&self.lifting, &self.train, posterior, levels)))
    }

    fn tangent(&self, levels: &[f64]) -> Result<Tangent> {
        let taps: Vec<_> = (0..self.inputs()).flat_map(|input| self.lags(input).map(move |lag| (input, lag))).collect();
        // The first kernel will not do, since it is that of the polynomial without its bound.
        let lifting = self.lifting.clone().with_held_start(true);
        let mut stream = voltrain_lift::Stream::nested(&lifting, &[(self.train.clone(), self.bound().cloned())])?;
        let outputs = stream.step(levels)?.to_vec();
        let slopes: Vec<_> = (0..outputs.len()).map(|output| stream.slopes(output)).collect();
        let matrix = Mat::from_fn(outputs.len(), taps.len(), |output, tap| slopes[output](taps[tap].0, taps[tap].1));
        Ok(Tangent { matrix, taps, outputs, at_rest: true })
    }

    fn steady_state(&self, points: &[Vec<f64>]) -> Result<Moments> {
        let rows: Vec<_> = points.iter().map(|point| self.lifting.steady_row(point)).collect();
        let rows = StoredRows::from_fn(rows.len(), self.lifting.width(), |row, i| rows[row][i]);
        Ok(run::Response::new(rows, self, true)?.next(points.len()))
    }

    fn lower(&self, outputs: Range<usize>, _: &[Scaling], gains: &[f64]) -> Result<Term> {
        let mut cores = self.train.cores().to_vec();
        let first = self.train.core(0);
        cores[0] = Core::from_fn(first.left(), first.mode(), first.right(), |a, i, b| gains[a] * first[(a, i, b)]);
        Ok(Term::Train(TrainTerm {
            outputs,
            lifting: self.lifting.clone(),
            train: TensorTrain::new(cores)?,
            bound: self.bound().map(|bound| bound.rescaled(gains[0], 1.0)),
            // Rounding is relative to the largest weight, which is safe only if the signals were scaled.
            may_round: self.past != Past::Zeros,
        }))
    }

    fn draw(&self, seed: u64) -> Result<Self> {
        let train = self.posterior().ok_or(Error::NoPosterior("drawn from"))?.draw(seed)?;
        Self::new(self.lifting.clone(), train, self.past)?.with_bound(self.bound.clone())
    }

    fn learn(&self, carried: &[f64], batch: Record<'_>, forgetting: f64) -> Result<Lesson<Self>> {
        learn::learn(self, carried, batch, forgetting)
    }
}
