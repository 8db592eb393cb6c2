//! The paper's Figures 4 and 5.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use voltrain::Method;

use super::paper::{NOISE_VARIANCE, PRECISION, SEEDS};
use super::score::mean;
use super::{Split, paper_settings};
use crate::table::{Table, short};

const SIZE: (u32, u32) = (800, 400);
const FONT: (&str, u32) = ("sans-serif", 16);
const RANKS: [usize; 5] = [3, 6, 12, 24, 48];
/// The Okabe-Ito colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 5] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167), BLACK];

/// Writes `precision.svg` and `bands.svg` to `out`, and returns the lowest point of each curve in the first.
pub fn figures(folder: &Path, out: &Path) -> Result<Table> {
    let tanks = Split::paper(folder)?;
    std::fs::create_dir_all(out)?;
    draw_bands(&tanks, &out.join("bands.svg"))?;
    let curves = RANKS.iter().map(|&rank| error_by_precision(&tanks, rank)).collect::<Result<Vec<_>>>()?;
    draw_curves(&curves, &out.join("precision.svg"))?;
    let mut table = Table::new("rank | best λ | RMSE there");
    for (rank, curve) in RANKS.iter().zip(curves) {
        let (precision, error) = curve.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        table.push(format!("{rank} | {precision:.0} | {}", short(error)));
    }
    Ok(table)
}

fn error_by_precision(tanks: &Split, rank: usize) -> Result<Vec<(f64, f64)>> {
    let models = tanks.models(&paper_settings(Method::Mvals, rank), SEEDS)?;
    let point = |precision| {
        let error = |model| Ok(tanks.rmse(tanks.bands(model, 2, precision, NOISE_VARIANCE)?[0].as_ref()));
        Ok((precision, mean(&models.iter().map(error).collect::<Result<Vec<_>>>()?)))
    };
    [2.0, 6.0, 20.0, 60.0, 200.0, 600.0, 2e3, 6e3, 2e4, 6e4, 2e5, 6e5, 2e6].into_iter().map(point).collect()
}

fn draw_curves(curves: &[Vec<(f64, f64)>], path: &Path) -> Result<()> {
    let area = SVGBackend::new(path, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    let highest = curves.iter().flatten().map(|point| point.1).fold(1.0, f64::max);
    let mut chart = frame(&area).build_cartesian_2d((1.0..4e6).log_scale(), 0.5..1.05 * highest)?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(FONT)
        .x_label_formatter(&|precision| format!("{precision:.0}"))
        .x_desc("prior precision λ")
        .y_desc("test RMSE")
        .draw()?;
    for ((curve, rank), colour) in curves.iter().zip(RANKS).zip(COLOURS) {
        let line = LineSeries::new(curve.iter().copied(), colour.stroke_width(2));
        chart.draw_series(line)?.label(format!("rank {rank}")).legend(swatch(colour.into()));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperMiddle).label_font(FONT).background_style(WHITE).draw()?;
    Ok(area.present()?)
}

fn draw_bands(tanks: &Split, path: &Path) -> Result<()> {
    let model = tanks.fit(&paper_settings(Method::Mvals, 48))?;
    let [mean, model_sd, _] = tanks.bands(&model, 2, PRECISION, NOISE_VARIANCE)?;
    let area = SVGBackend::new(path, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = frame(&area).build_cartesian_2d(tanks.scored.clone(), 1.0..13.0)?;
    chart.configure_mesh().disable_mesh().label_style(FONT).x_desc("sample").y_desc("level (V)").draw()?;
    let edge = |side: f64| tanks.scored.clone().map(move |n| (n, side));
    let outline: Vec<_> =
        edge(1.0).chain(edge(-1.0).rev()).map(|(n, side)| (n, mean[(n, 0)] + side * model_sd[(n, 0)])).collect();
    let shade = COLOURS[1].mix(0.35);
    chart.draw_series([Polygon::new(outline, shade)])?.label("± one sd, equation (16)").legend(swatch(shade));
    for (name, signal, colour) in [("measured", &tanks.test[1], COLOURS[0]), ("simulated", &mean, COLOURS[1])] {
        let line = LineSeries::new(tanks.scored.clone().map(|n| (n, signal[(n, 0)])), colour);
        chart.draw_series(line)?.label(name).legend(swatch(colour.into()));
    }
    chart.configure_series_labels().position(SeriesLabelPosition::UpperMiddle).label_font(FONT).draw()?;
    Ok(area.present()?)
}

fn frame<'a, B: DrawingBackend>(area: &'a DrawingArea<B, plotters::coord::Shift>) -> ChartBuilder<'a, 'a, B> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(15).x_label_area_size(45).y_label_area_size(55);
    builder
}

fn swatch(colour: RGBAColor) -> impl Fn((i32, i32)) -> Rectangle<(i32, i32)> {
    move |(x, y)| Rectangle::new([(x, y - 2), (x + 20, y + 2)], colour.filled())
}
