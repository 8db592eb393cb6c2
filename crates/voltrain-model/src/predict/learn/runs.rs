//! Running a candidate predictor through the stretches, to see its errors.

use super::regression::Series;
use super::stretches::Stretch;
use crate::Result;
use crate::predict::{Scheme, Tracker};

/// The forecasts that a horizon's figures need.
const LEAST_FORECASTS: f64 = 16.0;

/// What the filters leave of one output.
pub(super) struct Left<'a> {
    pub series: Vec<Series<'a>>,
    /// How unsure they were of each row, in rising order.
    pub doubts: Vec<f64>,
}

/// The mean squares and the mean product of the errors of a blend's two predictions, at one horizon.
#[derive(Clone, Copy, Default)]
pub(super) struct Squares {
    pub own: f64,
    pub arx: f64,
    pub cross: f64,
}

pub(super) struct Runs<'a>(pub Vec<&'a Stretch<'a>>);

impl<'a> Runs<'a> {
    pub fn rows(&self) -> usize {
        self.0.iter().map(|stretch| stretch.measured.nrows() - stretch.settled).sum()
    }

    /// Shows `visitor` each stretch, its feed, each of its rows that counts, and the tracker after that row.
    fn track(&self, scheme: &Scheme, mut visitor: impl FnMut(usize, &[f64], usize, &Tracker)) -> Result<()> {
        let mut tracker = Tracker::new(scheme)?;
        for (index, stretch) in self.0.iter().enumerate() {
            tracker.reset(scheme);
            let feed = scheme.feed(stretch.inputs, stretch.without_feedback.as_ref());
            for (row, own) in feed.chunks_exact(scheme.feed_width()).enumerate() {
                tracker.advance(scheme, own);
                tracker.measure(scheme, own, &|output| stretch.measured[(row, output)]);
                if row >= stretch.settled {
                    visitor(index, &feed, row, &tracker);
                }
            }
        }
        Ok(())
    }

    pub fn left_by_filters(&self, scheme: &Scheme) -> Result<Vec<Left<'a>>> {
        let unknown = |of: &&'a Stretch<'a>| Series { errors: vec![f64::NAN; of.inputs.nrows()], inputs: of.inputs };
        let nothing = |_| Left { series: self.0.iter().map(unknown).collect(), doubts: Vec::new() };
        let mut left: Vec<_> = (0..scheme.outputs()).map(nothing).collect();
        self.track(scheme, |stretch, _, row, tracker| {
            for (output, left) in left.iter_mut().enumerate() {
                let error = self.0[stretch].measured[(row, output)] - tracker.course.bases[output];
                left.series[stretch].errors[row] = error;
                left.doubts.push(tracker.doubts[output][0]);
            }
        })?;
        left.iter_mut().for_each(|left| left.doubts.sort_unstable_by(f64::total_cmp));
        Ok(left)
    }

    /// For each output, its errors at horizons 1, 2, 4, … up to 2^`last`, or as far as the rows allow.
    ///
    /// Forecasts from every row reach 2 steps, from every second row 4, and so on. So each horizon costs the same, and
    /// has about as many forecasts as are independent.
    pub fn squares(&self, scheme: &Scheme, last: usize) -> Result<Vec<Vec<Squares>>> {
        let width = scheme.feed_width();
        let mut course = Tracker::new(scheme)?.course;
        let mut sums = vec![vec![(0.0, Squares::default()); last + 1]; scheme.outputs()];
        self.track(scheme, |stretch, feed, row, tracker| {
            let measured = &self.0[stretch].measured;
            let reach = 1 << (row.trailing_zeros() as usize + 1).min(last);
            let feed = &feed[(row + 1) * width..feed.len().min((row + 1 + reach) * width)];
            tracker.forecast(scheme, &mut course, feed, |horizon, course| {
                for (output, blend) in scheme.predictor.blends.iter().enumerate().filter(|_| horizon.is_power_of_two())
                {
                    let value = measured[(row + horizon, output)];
                    if !(value + measured[(row, output)]).is_nan() {
                        let [own, arx] = course.candidates(blend, output).map(|predicted| value - predicted);
                        let (count, sums) = &mut sums[output][horizon.ilog2() as usize];
                        *count += 1.0;
                        sums.own += own * own;
                        sums.arx += arx * arx;
                        sums.cross += own * arx;
                    }
                }
            });
        })?;
        let means = |sums: Vec<(f64, Squares)>| {
            let enough = |(count, _): &&(f64, Squares)| *count >= LEAST_FORECASTS;
            let mean = |(count, sums): &(f64, Squares)| Squares {
                own: sums.own / count,
                arx: sums.arx / count,
                cross: sums.cross / count,
            };
            // Where only every few rows are measured, a short horizon has no forecasts, and the next stands in.
            (0..=last).map_while(|entry| sums[entry..].iter().find(enough).map(mean)).collect()
        };
        Ok(sums.into_iter().map(means).collect())
    }
}
