//! The stored form of a state-space member, from format 2 on. Frozen: never edit a type here.

use serde::{Deserialize, Serialize};
use voltrain_statespace as live;

use super::trains::{Matrix, Triangle};
use crate::{Result, Scaling, StateSpaceMember};

#[derive(Serialize, Deserialize)]
pub(super) struct StateSpace {
    /// The offset and the scale of each input.
    scalings: Vec<(f64, f64)>,
    reads: Vec<usize>,
    model: Model,
    training: Training,
    posterior: Option<Posterior>,
}

#[derive(Serialize, Deserialize)]
struct Model {
    matrix: Matrix,
    directions: Matrix,
    /// The knots and the B-spline coefficients of each.
    curves: Vec<(Vec<f64>, Vec<f64>)>,
    delays: Vec<usize>,
    paired: bool,
    start: Vec<f64>,
    settling: usize,
    /// The level and the rate of each.
    limits: Vec<(f64, f64)>,
    input_ranges: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Training {
    /// The ends and the shares of each.
    histograms: Vec<(f64, f64, Vec<f64>)>,
    /// The variance and the reflections of each.
    noise: Vec<(f64, Vec<f64>)>,
    deviations: Vec<f64>,
    spread: Triangle,
    states: Matrix,
    warm_up: usize,
}

#[derive(Serialize, Deserialize)]
struct Posterior {
    places: Vec<usize>,
    sizes: Vec<f64>,
    factor: Triangle,
    noise: Vec<f64>,
    probe: Matrix,
    rows: f64,
}

impl StateSpace {
    pub fn write(member: &StateSpaceMember) -> Self {
        let identified = member.identified();
        Self {
            scalings: member.scalings().iter().map(|scaling| (scaling.offset, scaling.scale)).collect(),
            reads: member.reads().to_vec(),
            model: Model::write(identified.model().parts().clone()),
            training: Training::write(identified.training().clone()),
            posterior: identified.posterior().cloned().map(Posterior::write),
        }
    }

    pub fn read(self) -> Result<StateSpaceMember> {
        let posterior = self.posterior.map(Posterior::read).transpose()?;
        let identified = live::Identified::from_parts(self.model.read()?, self.training.read()?, posterior)?;
        let scalings = self.scalings.into_iter().map(|(offset, scale)| Scaling { offset, scale }).collect();
        StateSpaceMember::new(identified, scalings, self.reads)
    }
}

impl Model {
    fn write(parts: live::Parts) -> Self {
        Self {
            matrix: Matrix::write(parts.matrix.as_ref()),
            directions: Matrix::write(parts.directions.as_ref()),
            curves: parts.curves.iter().map(|curve| (curve.knots().to_vec(), curve.coefficients().to_vec())).collect(),
            delays: parts.delays,
            paired: parts.paired,
            start: parts.start,
            settling: parts.settling,
            limits: parts.limits.iter().map(|limit| (limit.level, limit.rate)).collect(),
            input_ranges: parts.input_ranges,
        }
    }

    fn read(self) -> Result<live::Model> {
        let curves = self.curves.into_iter().map(|(knots, coefficients)| live::Spline::new(knots, coefficients));
        Ok(live::Model::new(live::Parts {
            matrix: self.matrix.read()?,
            directions: self.directions.read()?,
            curves: curves.collect::<live::Result<_>>()?,
            delays: self.delays,
            paired: self.paired,
            start: self.start,
            settling: self.settling,
            limits: self.limits.into_iter().map(|(level, rate)| live::Limit { level, rate }).collect(),
            input_ranges: self.input_ranges,
        })?)
    }
}

impl Training {
    fn write(training: live::Training) -> Self {
        Self {
            histograms: training.histograms.into_iter().map(|bins| (bins.low, bins.high, bins.shares)).collect(),
            noise: training.noise.into_iter().map(|noise| (noise.variance, noise.reflections)).collect(),
            deviations: training.deviations,
            spread: Triangle::write(&training.spread),
            states: Matrix::write(training.states.as_ref()),
            warm_up: training.warm_up,
        }
    }

    fn read(self) -> Result<live::Training> {
        let histogram = |(low, high, shares)| live::Histogram { low, high, shares };
        let noise = |(variance, reflections)| live::Noise { variance, reflections };
        Ok(live::Training {
            histograms: self.histograms.into_iter().map(histogram).collect(),
            noise: self.noise.into_iter().map(noise).collect(),
            deviations: self.deviations,
            spread: self.spread.read()?,
            states: self.states.read()?,
            warm_up: self.warm_up,
        })
    }
}

impl Posterior {
    fn write(live::Posterior { places, sizes, factor, noise, probe, rows }: live::Posterior) -> Self {
        Self { places, sizes, factor: Triangle::write(&factor), noise, probe: Matrix::write(probe.as_ref()), rows }
    }

    fn read(self) -> Result<live::Posterior> {
        let Self { places, sizes, factor, noise, probe, rows } = self;
        Ok(live::Posterior { places, sizes, factor: factor.read()?, noise, probe: probe.read()?, rows })
    }
}
