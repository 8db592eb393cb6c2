//! The second kernel of one output as a heat map, with a block for each pair of inputs.

use super::axis::{Axis, extent};
use super::chart::{Chart, Size, shortened};
use super::kernels::LowKernels;
use crate::Figure;
use crate::{Result, Tap};

/// The cells along one side, shared between the inputs.
const SIDE: usize = 50;
/// The shades on each side of zero.
const SHADES: i32 = 10;
const NEGATIVE: [f64; 3] = [24.0, 84.0, 160.0];
const POSITIVE: [f64; 3] = [184.0, 42.0, 30.0];

pub(super) fn figure(size: Size, low: &LowKernels<'_>, output: usize) -> Result<String> {
    let inputs = &low.model.inputs;
    let grids: Vec<_> = (0..inputs.len()).map(|input| Grid::new(low, output, input)).collect();
    let taps: Vec<_> = grids.iter().flat_map(|grid| grid.taps.clone()).collect();
    let side = taps.len();
    let kernel = low.kernels.clone().over(&taps)?.table(2)?;
    // Inputs have different units, so their blocks can share colours only once each is scaled by its swing.
    let swing = |tap: Tap| if inputs.len() > 1 { (inputs[tap.input].max - inputs[tap.input].min) / 2.0 } else { 1.0 };
    let value = |entry| kernel.mean()[(entry, output)] * kernel.taps(entry).map(swing).product::<f64>();
    let values: Vec<_> = (0..side * side).map(value).collect();
    let peak = extent(values.iter().map(|value| value.abs())).1;
    if peak == 0.0 {
        return Ok(String::new());
    }
    let starts: Vec<_> = (0..grids.len()).map(|input| taps.partition_point(|tap| tap.input < input) as f64).collect();
    let axis = |label: &str| match &grids[..] {
        [only] => {
            Axis::samples(&format!("{label} lag"), only.first as f64, only.last() as f64, low.model.summary.sample_rate)
        }
        _ => {
            let middles = starts.iter().zip(&grids).map(|(start, grid)| start + grid.taps.len() as f64 / 2.0);
            let names = inputs.iter().map(|input| shortened(&input.name, (24 / inputs.len()).clamp(2, 8)));
            Axis::new(format!("{label} input and lag"), (0.0, side as f64)).with_ticks(middles.zip(names).collect())
        }
    };
    let mut chart = Chart::new(size, axis("first"), axis("second"));
    chart.fill(side, &cells(&values, side, peak));
    for &start in &starts[1..] {
        chart.upright("zero", start);
        chart.level("zero", start);
    }
    let colours = [-SHADES, 0, SHADES].map(colour).join(",");
    let mut caption = format!(
        r#"<span class="scale">−{0}<i style="background:linear-gradient(90deg,{colours})"></i>+{0}</span> "#,
        Figure(peak)
    );
    if inputs.len() > 1 {
        let last = grids.iter().map(Grid::last).max().unwrap_or(0);
        caption += &format!("Scaled by half of each input's range. Blocks run to lag {last} at most. ");
    }
    if let Some(stride) = grids.iter().map(|grid| grid.stride).max().filter(|&stride| stride > 1) {
        caption += &format!("One lag in {stride} is shown.");
    }
    Ok(chart.figure("Second kernel", &caption))
}

/// The lags shown for one input: one from each run of `stride`, starting at `first`.
struct Grid {
    first: isize,
    stride: usize,
    taps: Vec<Tap>,
}

impl Grid {
    fn last(&self) -> isize {
        self.first + (self.taps.len() * self.stride) as isize - 1
    }

    /// Where the lags outnumber the cells, the faded tail is dropped and each run keeps its strongest lag.
    fn new(low: &LowKernels<'_>, output: usize, input: usize) -> Self {
        let axis = low.first.axis();
        let cells = (SIDE / low.model.inputs.len()).max(2);
        let mut entries: Vec<_> = low.entries(output, input).collect();
        let kernels = [&low.first, low.diagonal.as_ref().unwrap_or(&low.first)].map(|kernel| kernel.mean().col(output));
        let peaks = kernels.map(|kernel| extent(entries.iter().map(|&entry| kernel[entry].abs())).1);
        let alive = |&entry: &usize| kernels.iter().zip(peaks).any(|(kernel, peak)| kernel[entry].abs() > 0.01 * peak);
        entries.truncate(entries.iter().rposition(alive).map_or(0, |last| last + 1).max(cells));
        let stride = entries.len().div_ceil(cells);
        let strength = |entry: usize| kernels[1][entry].abs();
        let strongest = |run: &[usize]| run.iter().copied().max_by(|&a, &b| strength(a).total_cmp(&strength(b)));
        let taps = entries.chunks(stride).filter_map(strongest).map(|entry| axis[entry]).collect();
        Self { first: axis[entries[0]].lag, stride, taps }
    }
}

/// One path per shade, in which each run of cells is a stroke. The first row is at the bottom.
fn cells(values: &[f64], side: usize, peak: f64) -> String {
    let shades: Vec<_> = values.iter().map(|value| (f64::from(SHADES) * value / peak).round() as i32).collect();
    let mut paths = std::collections::BTreeMap::<i32, String>::new();
    for (row, shades) in shades.chunks(side).rev().enumerate() {
        let mut column = 0;
        for run in shades.chunk_by(|a, b| a == b) {
            paths.entry(run[0]).or_default().push_str(&format!("M{column} {row}h{}", run.len()));
            column += run.len();
        }
    }
    let paths = paths.iter().map(|(&shade, data)| format!(r#"<path stroke="{}" d="{data}"/>"#, colour(shade)));
    format!(r#"<g class="cells" transform="translate(0 .5)">{}</g>"#, paths.collect::<String>())
}

fn colour(shade: i32) -> String {
    let full = if shade < 0 { NEGATIVE } else { POSITIVE };
    let share = f64::from(shade.abs()) / f64::from(SHADES);
    let [red, green, blue] = full.map(|full| (250.0 + share * (full - 250.0)) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
