//! Signals against time, with all records end to end.

use std::ops::Range;

use faer::MatRef;

use super::axis::{Axis, extent};
use super::chart::{Chart, Spacing, WIDE, band_ends, legend, with_band};
use super::judged::Judged;
use crate::{Model, Record, Simulation};

/// Past this many rows single samples cannot be told apart: each signal gets a chart of its own, and a close-up is added.
const CROWDED: usize = 1800;
const CLOSE_UP: usize = 300;
/// Past this many records their marks would hide the signals.
const MAX_MARKED_RECORDS: usize = 40;

/// The rows of each record, and how many of them are skipped.
pub(super) struct Timeline<'a> {
    judged: &'a Judged<'a>,
    records: Vec<Range<usize>>,
    skip: usize,
}

fn joined<'a>(records: impl Iterator<Item = MatRef<'a, f64>>, column: usize) -> Vec<f64> {
    records.flat_map(|record| record.col(column).iter().copied()).collect()
}

impl<'a> Timeline<'a> {
    pub fn new(judged: &'a Judged<'a>) -> Self {
        let next = |end: &mut usize, record: &Record<'_>| {
            *end += record.samples();
            Some(*end - record.samples()..*end)
        };
        Self { judged, records: judged.records.iter().scan(0, next).collect(), skip: judged.skip }
    }

    /// The measured and the simulated or predicted output, and their difference.
    pub fn output(&self, name: &str, output: usize) -> String {
        let Judged { records, runs: simulations, horizon, .. } = *self.judged;
        let measured = joined(records.iter().map(Record::outputs), output);
        let mean = joined(simulations.iter().map(Simulation::mean), output);
        let sd = joined(simulations.iter().filter_map(Simulation::sd), output);
        let errors: Vec<_> = measured.iter().zip(&mean).map(|(measured, mean)| measured - mean).collect();
        let band = band_ends(&mean, &sd);
        let all = 0..measured.len();
        let keys = |first: &[(&str, &str)]| {
            let optional = [
                (!sd.is_empty(), ("band", "95% band of a measurement")),
                (self.skip > 0, ("skipped", "warm-up, not scored")),
            ];
            legend(first) + &legend(&optional.iter().filter(|key| key.0).map(|key| key.1).collect::<Vec<_>>())
        };
        let (run, how) = match horizon {
            None => ("simulated", "simulated from the inputs alone".into()),
            Some(horizon) => ("predicted", format!("predicted at horizon {horizon} from measured outputs")),
        };
        let both = [("measured", &measured[..]), ("simulated", &mean[..])];
        let mut html = if all.len() > CROWDED {
            let caption = keys(&[("simulated", &how)]) + "Each trace spans its lowest to its highest value.";
            self.chart(160.0, name, all.clone(), &band, &both, 0..1).figure("Measured output", "")
                + &self
                    .chart(160.0, name, all.clone(), &band, &both, 1..2)
                    .figure(&format!("The same, {run}"), &caption)
        } else {
            let caption = keys(&[("measured", "measured"), ("simulated", &how)]);
            self.chart(270.0, name, all.clone(), &band, &both, 0..2)
                .figure(&format!("Measured and {run} output"), &caption)
        };
        let around_zero = band_ends(&vec![0.0; sd.len()], &sd);
        let residual = self.chart(150.0, "residual", all.clone(), &around_zero, &[("measured", &errors)], 0..1);
        html += &residual.figure(&format!("Residual: measured minus {run}"), "");
        let scored = self.scored(&all).filter(|&row| !errors[row].is_nan());
        let worst = scored.max_by(|&a, &b| errors[a].abs().total_cmp(&errors[b].abs()));
        if let Some(worst) = worst.filter(|_| all.len() > CROWDED) {
            let start = worst.saturating_sub(CLOSE_UP / 2).min(all.len() - CLOSE_UP);
            let title = format!("Close-up of the largest error, at sample {worst}");
            let rows = start..start + CLOSE_UP;
            let mut chart = self.chart(190.0, name, rows.clone(), &band, &both, 1..2);
            // Under a good simulation a line would be hidden.
            let known = rows.filter(|&row| !measured[row].is_nan());
            chart.dots("measured samples", &known.map(|row| (row as f64, measured[row])).collect::<Vec<_>>());
            html += &chart.figure(&title, &legend(&[("measured samples", "measured"), ("simulated", run)]));
        }
        html
    }

    /// Each input between the ends of its training range.
    pub fn inputs(&self, model: &Model) -> String {
        let figures = model.inputs.iter().enumerate().map(|(index, input)| {
            let values = joined(self.judged.records.iter().map(Record::inputs), index);
            let y = Axis::padded(&input.name, extent(values.iter().copied().chain([input.min, input.max])));
            let mut chart = self.frame(140.0, &(0..values.len()), y);
            chart.line("measured", Spacing::counting(0.0), &values);
            chart.level("limit", input.min);
            chart.level("limit", input.max);
            let last = index + 1 == model.inputs.len();
            chart.figure(
                &format!("Input {}", input.name),
                &if last { legend(&[("limit", "range seen in training")]) } else { String::new() },
            )
        });
        figures.collect()
    }

    fn scored(&self, rows: &Range<usize>) -> impl Iterator<Item = usize> {
        self.records.iter().flat_map(|record| record.clone().skip(self.skip)).filter(|row| rows.contains(row))
    }

    /// The scale follows the scored rows, since a warm-up can be far off. An empty `band` is not drawn.
    /// All `lines` set the scale, and only those that are `shown` are drawn. The band goes with the last.
    fn chart(
        &self,
        height: f64,
        name: &str,
        rows: Range<usize>,
        band: &[Vec<f64>; 2],
        lines: &[(&str, &[f64])],
        shown: Range<usize>,
    ) -> Chart {
        let core = extent(lines.iter().flat_map(|(_, values)| self.scored(&rows).map(|row| values[row])));
        let ends = extent(band.iter().flat_map(|end| self.scored(&rows).filter_map(|row| end.get(row).copied())));
        let mut chart = self.frame(height, &rows, Axis::padded(name, with_band(core, ends)));
        let spacing = Spacing::counting(rows.start as f64);
        if let [Some(low), Some(high)] = band.each_ref().map(|end| end.get(rows.clone()))
            && shown.end == lines.len()
        {
            chart.band("band", spacing, low, high);
        }
        lines[shown].iter().for_each(|(class, values)| chart.line(class, spacing, &values[rows.clone()]));
        chart
    }

    fn frame(&self, height: f64, rows: &Range<usize>, y: Axis) -> Chart {
        let label = if self.records.len() > 1 { "time, records end to end" } else { "time" };
        let mut chart = Chart::new(
            (WIDE, height),
            Axis::samples(label, rows.start as f64, rows.end as f64 - 1.0, self.judged.rate),
            y,
        );
        if self.records.len() <= MAX_MARKED_RECORDS {
            let skipped = self.records.iter().map(|record| {
                let start = record.start as f64 - 0.5;
                ((start, start + self.skip.min(record.len()) as f64), (f64::NEG_INFINITY, f64::INFINITY))
            });
            chart.boxes("skipped", skipped);
            self.records[1..].iter().for_each(|record| chart.upright("guide", record.start as f64 - 0.5));
        }
        chart
    }
}
