//! What keeps a polynomial from running away outside its data.
//!
//! With s the linear part at a lifted row and p the polynomial there:
//!
//! 1. Where p − s passes a limit c of the `nonlinear` corridor, it becomes c² / (p − s). The wilder the polynomial,
//!    the less its sign means, so the output fades to the linear part.
//! 2. The output is clamped to the `outer` corridor about `slope`·s. A system that saturates has a slope of 0 and
//!    stays flat; one that is nearly linear has a slope of 1 and goes on.
//!
//! Within both corridors the output is exactly p. The cost is one dot product.

use voltrain_tt::TensorTrain;

use crate::block::{Column, lengths};
use crate::{Error, Result, Rows, Simulator, StoredRows};

/// The share of the rows at each end that shows how a quantity tails off.
const TAIL: f64 = 0.05;

/// The values that a quantity may take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Corridor {
    /// The lowest and the highest in the data.
    pub seen: (f64, f64),
    /// The lowest and the highest allowed.
    pub limits: (f64, f64),
}

impl Corridor {
    /// Beyond each extreme it leaves `least` and twice the length of that tail: next to nothing where the values
    /// bunch at a limit, and room for another record's peaks where they thin out.
    fn around(mut values: Vec<f64>, least: f64) -> Self {
        let (low, high) = tails(&mut values, |value| *value);
        let extent = |tail: &[f64]| tail.iter().fold((f64::MAX, f64::MIN), |(a, b), &v| (a.min(v), b.max(v)));
        let margin = |(from, to): (f64, f64)| least + 2.0 * (to - from);
        let low = extent(low);
        let high = extent(high);
        Self { seen: (low.0, high.1), limits: (low.0 - margin(low), high.1 + margin(high)) }
    }

    /// A limit moves twice as far as its extreme, so that the margin grows too.
    fn admit(&mut self, value: f64) {
        self.limits.0 -= 2.0 * (self.seen.0 - value).max(0.0);
        self.limits.1 += 2.0 * (value - self.seen.1).max(0.0);
        self.seen = (self.seen.0.min(value), self.seen.1.max(value));
    }

    fn times(self, gain: f64) -> Self {
        let times = |(low, high): (f64, f64)| (gain * low, gain * high);
        Self { seen: times(self.seen), limits: times(self.limits) }
    }

    fn is_valid(&self) -> bool {
        [self.limits.0, self.seen.0, self.seen.1, self.limits.1].is_sorted()
            && (self.limits.1 - self.limits.0).is_finite()
    }
}

/// Limits on a train with one output.
#[derive(Debug, Clone, PartialEq)]
pub struct Bound {
    /// The linear part, as weights on the lifted row.
    pub linear: Vec<f64>,
    /// For the polynomial less the linear part. It holds 0.
    pub nonlinear: Corridor,
    /// How steeply the output rises at the ends of the data, over the slope of the linear part: from 0 to 1.
    pub slope: f64,
    /// For the output less `slope` times the linear part.
    pub outer: Corridor,
    /// The length of the longest row of features in the data. It serves only the bands.
    pub radius: f64,
}

/// One lifted row, as a bound sees it.
struct Point {
    linear: f64,
    polynomial: f64,
    length: f64,
}

impl Bound {
    /// The bound for a `train` that was fitted to `targets` in `rows`. The outer corridor is set by the targets, which
    /// do not overshoot as a polynomial does.
    pub fn around(train: &TensorTrain, linear: Vec<f64>, rows: &dyn Rows, targets: &StoredRows) -> Result<Self> {
        Error::check_count("targets", rows.count(), targets.count())?;
        let points = points(train, &linear, rows)?;
        if points.is_empty() {
            return Err(Error::Empty("rows"));
        }
        let measured = || points.iter().enumerate().map(|(row, point)| (point, targets.get(row, 0)));
        let squares: f64 = measured().map(|(point, target)| (point.polynomial - target).powi(2)).sum();
        // A draw from the posterior, or an update, may move the polynomial by about its error.
        let error = (squares / points.len() as f64).sqrt();
        let mut nonlinear =
            Corridor::around(points.iter().map(|point| point.polynomial - point.linear).collect(), error);
        nonlinear.admit(0.0);
        let slope = outer_slope(measured().map(|(point, target)| (point.linear, target)).collect());
        let outer = Corridor::around(measured().map(|(point, target)| target - slope * point.linear).collect(), 0.0);
        let radius = points.iter().map(|point| point.length).fold(f64::MIN_POSITIVE, f64::max);
        Ok(Self { linear, nonlinear, slope, outer, radius })
    }

    /// Widened for a `train` that has also learnt `targets` in `rows`.
    pub fn admitting(&self, train: &TensorTrain, rows: &dyn Rows, targets: &StoredRows) -> Result<Self> {
        Error::check_count("targets", rows.count(), targets.count())?;
        let mut wider = self.clone();
        for (row, point) in points(train, &self.linear, rows)?.into_iter().enumerate() {
            wider.nonlinear.admit(point.polynomial - point.linear);
            wider.outer.admit(targets.get(row, 0) - self.slope * point.linear);
            wider.radius = wider.radius.max(point.length);
        }
        Ok(wider)
    }

    /// The same bound for `gain` times the train, on features that are its own divided by `factor`.
    #[must_use]
    pub fn rescaled(&self, gain: f64, factor: f64) -> Self {
        let linear =
            self.linear.iter().enumerate().map(|(i, weight)| gain * weight * if i == 0 { 1.0 } else { factor });
        Self {
            linear: linear.collect(),
            nonlinear: self.nonlinear.times(gain),
            slope: self.slope,
            outer: self.outer.times(gain),
            radius: self.radius / factor,
        }
    }

    /// Refuses a bound that is not one for `train`.
    pub fn check(&self, train: &TensorTrain) -> Result<()> {
        Error::check_count("outputs of a bounded train", 1, train.leading_rank())?;
        Error::check_count("weights of a bound", train.core(0).mode(), self.linear.len())?;
        Error::check_positive("the radius of a bound", self.radius)?;
        let valid = self.linear.iter().all(|weight| weight.is_finite())
            && (0.0..=1.0).contains(&self.slope)
            && (self.nonlinear.limits.0..=self.nonlinear.limits.1).contains(&0.0)
            && self.nonlinear.is_valid()
            && self.outer.is_valid();
        let invalid = Error::BadValue { what: "a limit of a bound", value: f64::NAN, expected: "finite and in order" };
        valid.then_some(()).ok_or(invalid)
    }

    /// The output, given the `linear` part and the `polynomial` at one row.
    #[inline]
    pub fn apply(&self, linear: f64, polynomial: f64) -> f64 {
        let (faded, _) = self.fade(linear, polynomial);
        let (low, high) = self.outer.limits;
        let line = self.slope * linear;
        match faded - line {
            added if added < low => line + low,
            added if added > high => line + high,
            _ => faded,
        }
    }

    /// The derivatives of [`Bound::apply`] by its two arguments.
    pub fn slopes(&self, linear: f64, polynomial: f64) -> (f64, f64) {
        let (faded, by_polynomial) = self.fade(linear, polynomial);
        let (low, high) = self.outer.limits;
        let within = (low..=high).contains(&(faded - self.slope * linear));
        if within { (1.0 - by_polynomial, by_polynomial) } else { (self.slope, 0.0) }
    }

    /// The first of the two steps, and its derivative by the `polynomial`.
    #[inline]
    fn fade(&self, linear: f64, polynomial: f64) -> (f64, f64) {
        let (low, high) = self.nonlinear.limits;
        let beyond = |limit: f64, added: f64| (linear + limit * (limit / added), -(limit / added).powi(2));
        match polynomial - linear {
            added if added < low => beyond(low, added),
            added if added > high => beyond(high, added),
            _ => (polynomial, 1.0),
        }
    }

    /// The output of `train` in each of `rows`.
    pub fn simulate(&self, train: &TensorTrain, rows: &dyn Rows) -> Result<Vec<f64>> {
        Ok(points(train, &self.linear, rows)?.iter().map(|point| self.apply(point.linear, point.polynomial)).collect())
    }

    /// Turns the polynomial's `values` in the first rows of a block into outputs.
    pub fn apply_to_block(&self, lifted: &[Column], values: &mut [f64]) {
        let linear = linear_part(&self.linear, lifted);
        values.iter_mut().zip(linear.iter()).for_each(|(value, &linear)| *value = self.apply(linear, *value));
    }

    /// The length of each row of a block over the radius, and 1 within it.
    pub fn distances(&self, lifted: &[Column]) -> Column {
        Column(lengths(lifted).map(|length| (length / self.radius).max(1.0)))
    }
}

fn linear_part(weights: &[f64], lifted: &[Column]) -> Column {
    let mut sum = Column::ZERO;
    for (weight, column) in weights.iter().zip(lifted) {
        sum.iter_mut().zip(column.iter()).for_each(|(sum, feature)| *sum += weight * feature);
    }
    sum
}

fn points(train: &TensorTrain, linear: &[f64], rows: &dyn Rows) -> Result<Vec<Point>> {
    let mut simulator = Simulator::new(train, rows.width())?;
    let mut points = Vec::with_capacity(rows.count());
    let mut scratch = Vec::new();
    for index in 0..rows.blocks() {
        let lifted = rows.block(index, &mut scratch);
        let polynomial = &simulator.outputs(lifted)[0];
        let linear = linear_part(linear, lifted);
        let lengths = lengths(lifted);
        let point = |n: usize| Point { linear: linear[n], polynomial: polynomial[n], length: lengths[n] };
        points.extend((0..rows.rows_in(index)).map(point));
    }
    Ok(points)
}

/// The lowest and the highest of `items` by `key`, in no order.
fn tails<T>(items: &mut [T], key: impl Fn(&T) -> f64) -> (&[T], &[T]) {
    let count = (TAIL * items.len() as f64).ceil() as usize;
    let upper = items.len() - count;
    items.select_nth_unstable_by(upper, |a, b| key(a).total_cmp(&key(b)));
    items[..upper.max(count)].select_nth_unstable_by(count - 1, |a, b| key(a).total_cmp(&key(b)));
    (&items[..count], &items[upper..])
}

/// The regression of the output on the linear part, given as (linear part, output), within both tails of the former.
/// It is taken three standard errors high, so that noise does not flatten a straight line. Tails with no length, as
/// under an input of two levels, give 1.
fn outer_slope(mut points: Vec<(f64, f64)>) -> f64 {
    let (low, high) = tails(&mut points, |point| point.0);
    let mut centred = Vec::new();
    for tail in [low, high] {
        let mean = |of: fn(&(f64, f64)) -> f64| tail.iter().map(of).sum::<f64>() / tail.len() as f64;
        let centre = (mean(|point| point.0), mean(|point| point.1));
        centred.extend(tail.iter().map(|(linear, output)| (linear - centre.0, output - centre.1)));
    }
    let squares: f64 = centred.iter().map(|(linear, _)| linear * linear).sum();
    let slope = centred.iter().map(|(linear, output)| linear * output).sum::<f64>() / squares;
    let misfit: f64 = centred.iter().map(|(linear, output)| (output - slope * linear).powi(2)).sum();
    let steepest = slope + 3.0 * (misfit / (squares * (centred.len() as f64 - 3.0))).sqrt();
    if steepest.is_nan() { 1.0 } else { steepest.clamp(0.0, 1.0) }
}
