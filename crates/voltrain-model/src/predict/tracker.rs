//! A predictor along a record. Each row is predicted by `advance`, and then ended by `measure` or `pass`.

use voltrain_statespace::Filter;

use super::bands::{Band, Origin};
use super::course::{PROBE_ROWS, visit_flag};
use super::errors::ErrorFilter;
use super::level::Levels;
use super::shares::Shifts;
use super::{Course, Scheme};
use crate::Result;

#[derive(Debug, Clone)]
pub(crate) struct Tracker {
    pub course: Course,
    /// One for each state-space part.
    pub filters: Vec<Filter>,
    /// Until the first measurement it is a plain simulation, and costs no more.
    pub active: bool,
    /// Two for each output.
    errors: Vec<ErrorFilter>,
    bands: Vec<Band>,
    levels: Vec<Levels>,
    shifts: Vec<Shifts>,
    /// For each output, how unsure the filters were of the last row and are of the next.
    pub(super) doubts: Vec<[f64; 2]>,
    /// A forecast that shows how large the errors now are further ahead.
    probe: Course,
    probe_rows: f64,
}

impl Tracker {
    pub fn new(scheme: &Scheme) -> Result<Self> {
        let course = Course::new(scheme)?;
        let blends = &scheme.predictor.blends;
        Ok(Self {
            probe: course.clone(),
            course,
            filters: scheme.filters()?,
            active: false,
            errors: scheme.correctors().map(ErrorFilter::new).collect(),
            bands: blends.iter().zip(&scheme.sizes).map(|(blend, &size)| Band::new(blend, size)).collect(),
            levels: vec![Levels::NEW; scheme.outputs()],
            shifts: vec![Shifts::default(); scheme.outputs()],
            doubts: vec![[0.0; 2]; scheme.outputs()],
            probe_rows: 0.0,
        })
    }

    pub fn reset(&mut self, scheme: &Scheme) {
        self.course.reset();
        self.filters.iter_mut().for_each(Filter::reset);
        self.levels.fill(Levels::NEW);
        self.shifts.fill(Shifts::default());
        self.active = false;
        self.probe_rows = 0.0;
        self.errors.iter_mut().zip(scheme.correctors()).for_each(|(errors, corrector)| errors.reset(corrector));
        for (output, blend) in scheme.predictor.blends.iter().enumerate() {
            self.bands[output] = Band::new(blend, scheme.sizes[output]);
        }
    }

    /// Predicts the row whose `feed` this is.
    #[inline]
    pub fn advance(&mut self, scheme: &Scheme, feed: &[f64]) -> &[f64] {
        self.course.advance(scheme, feed);
        &self.course.outputs
    }

    /// Ends the row of this `feed` without a measurement.
    #[inline]
    pub fn pass(&mut self, scheme: &Scheme, feed: &[f64]) {
        if self.active {
            self.measure(scheme, feed, &|_| f64::NAN);
        }
    }

    /// Ends the row of this `feed` with what was `measured` of each output, or NaN.
    pub fn measure(&mut self, scheme: &Scheme, feed: &[f64], measured: &impl Fn(usize) -> f64) {
        if !self.active && (0..scheme.outputs()).all(|output| measured(output).is_nan()) {
            return;
        }
        self.compare(scheme, feed, measured);
        self.filter_states(scheme, measured);
        (0..scheme.outputs()).for_each(|output| self.filter_errors(scheme, feed, output, measured(output)));
        self.course.assume(scheme, &self.filters, |output| measured(output).is_nan());
        if !self.active || self.probe_rows >= PROBE_ROWS {
            self.probe.follow(&self.course);
            self.probe_rows = 0.0;
            self.bands.iter_mut().for_each(|band| band.probe = band.origin);
        }
        self.active = true;
    }

    fn compare(&mut self, scheme: &Scheme, feed: &[f64], measured: &impl Fn(usize) -> f64) {
        if !self.active {
            return;
        }
        self.probe.advance(scheme, feed);
        self.probe_rows += 1.0;
        for (output, (band, blend)) in self.bands.iter_mut().zip(&scheme.predictor.blends).enumerate() {
            let value = measured(output);
            if !value.is_nan() && self.probe.corrections[output].active {
                band.see_near(blend, value - self.course.outputs[output]);
                band.see_far(blend, value - self.probe.outputs[output], self.probe_rows);
                let deviations = [band.origin.deviation(blend, 1.0), band.probe.deviation(blend, self.probe_rows)];
                let shift = |which: usize| {
                    let course = [&self.course, &self.probe][which];
                    let [own, arx] = course.candidates(blend, output);
                    let error = value - own - blend.arx_share(course.corrections[output].gap) * (arx - own);
                    self.shifts[output].update(which, error / deviations[which], (arx - own) / deviations[which])
                };
                let shifts = [0, 1].map(shift);
                self.course.corrections[output].shifts = if blend.arx.taps.is_empty() { [0.0; 2] } else { shifts };
            }
        }
        self.probe.coast(scheme, &self.filters);
    }

    fn filter_states(&mut self, scheme: &Scheme, measured: &impl Fn(usize) -> f64) {
        self.doubts.fill([0.0; 2]);
        for ((part, state), filter) in scheme.parts.iter().zip(&mut self.course.states).zip(&mut self.filters) {
            filter.update(&part.model, state, |own| part.scalings[own].apply(measured(part.outputs.start + own)));
            for (own, doubts) in self.doubts[part.outputs.clone()].iter_mut().enumerate() {
                let weight = part.gains[own] / part.scalings[own].scale;
                doubts.iter_mut().zip(filter.doubts(own)).for_each(|(sum, doubt)| *sum += weight * doubt);
            }
        }
    }

    fn filter_errors(&mut self, scheme: &Scheme, feed: &[f64], output: usize, measured: f64) {
        if !self.course.corrections[output].active {
            if measured.is_nan() {
                return;
            }
            self.course.corrections[output].active = true;
            self.course.correct(scheme, feed, output);
        }
        let blend = &scheme.predictor.blends[output];
        let [now, next] = self.doubts[output].map(|doubt| ((1.0 + doubt) / (1.0 + blend.usual_doubt) - 1.0).max(0.0));
        let predictions = self.course.candidates(blend, output);
        let correction = &mut self.course.corrections[output];
        let filters = &mut self.errors[2 * output..][..2];
        if !measured.is_nan() {
            let own = &mut correction.errors[0];
            let surprise = measured - predictions[0];
            // What a constant level adds to the corrector's expected error, per unit.
            let lift = 1.0 - blend.own.weights.iter().sum::<f64>();
            let deviation = blend.own.deviation * (filters[0].variance + now).sqrt();
            let score = |level: f64| (surprise + own.offset - lift * level) / deviation;
            own.offset = lift * self.levels[output].update(own.expected + surprise, (1.0 + now).recip(), score);
        }
        filters[0].update(&blend.own, &mut correction.errors[0], measured - predictions[0], now);
        filters[1].update(&blend.arx, &mut correction.errors[1], measured - predictions[1], 0.0);
        if measured.is_nan() {
            correction.gap += 1.0;
        } else {
            let gain = |doubt: f64| doubt / (1.0 + doubt);
            correction.gap = 0.0;
            correction.reliance = if now > 0.0 { gain(blend.usual_doubt) / gain(self.doubts[output][0]) } else { 1.0 };
        }
        let share = correction.arx_share(blend);
        let variance = (1.0 - share) * (filters[0].variance + next) + share * filters[1].variance;
        self.bands[output].origin = Origin::new(blend, variance, correction.gap);
    }

    /// The deviation of a measurement of `output` at `horizon` rows after the last that ended, and of its noise-free part.
    pub fn deviations(&self, scheme: &Scheme, output: usize, horizon: usize) -> (f64, f64) {
        self.bands[output].deviations(&scheme.predictor.blends[output], horizon as f64)
    }

    /// Runs `course` on from here through the rows of `feed`, and shows each horizon with its course to `visitor`.
    pub(super) fn forecast(
        &self,
        scheme: &Scheme,
        course: &mut Course,
        feed: &[f64],
        mut visitor: impl FnMut(usize, &Course),
    ) {
        course.follow(&self.course);
        for (horizon, feed) in (1..).zip(feed.chunks_exact(scheme.feed_width())) {
            if horizon > 1 {
                course.coast(scheme, &self.filters);
            }
            course.advance(scheme, feed);
            visitor(horizon, course);
        }
    }

    /// Shows every number that changes along a record to `visitor`, to save or restore it.
    pub fn visit(&mut self, visitor: &mut dyn FnMut(&mut f64)) {
        self.course.visit(visitor);
        self.probe.visit(visitor);
        visit_flag(&mut self.active, visitor);
        visitor(&mut self.probe_rows);
        self.filters.iter_mut().flat_map(Filter::numbers).for_each(&mut *visitor);
        self.errors.iter_mut().flat_map(ErrorFilter::numbers).for_each(&mut *visitor);
        self.levels.iter_mut().flat_map(Levels::numbers).for_each(&mut *visitor);
        self.shifts.iter_mut().flat_map(Shifts::numbers).for_each(&mut *visitor);
        self.bands.iter_mut().flat_map(Band::numbers).for_each(visitor);
    }
}
