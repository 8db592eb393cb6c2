//! One pair of axes as SVG. A series with more points than pixels becomes its min/max envelope, which bounds the
//! size of a chart and loses no peak. The classes are styled in `style.css`.

use html_escape::encode_text;

use super::axis::{Axis, extent};

/// Width and height in pixels.
pub(super) type Size = (f64, f64);
/// The width of the page.
pub(super) const WIDE: f64 = 1000.0;

/// Two panels to a row.
pub(super) const HALF: Size = (492.0, 220.0);

/// Paths are written in whole numbers, so many to the pixel.
const UNITS: f64 = 3.0;
/// The pixels in one step of an envelope.
const BIN: f64 = 3.0;
const TOP: f64 = 6.0;
const RIGHT: f64 = 14.0;
const BOTTOM: f64 = 38.0;

/// The size of each of `count` panels: three to a row, or four where that saves a row.
pub(super) fn panel(count: usize) -> Size {
    if count == 4 || count > 6 { (237.0, 200.0) } else { (322.0, 210.0) }
}

/// Where evenly spaced values lie along x.
#[derive(Clone, Copy)]
pub(super) struct Spacing {
    pub first: f64,
    pub step: f64,
}

impl Spacing {
    pub fn counting(first: f64) -> Self {
        Self { first, step: 1.0 }
    }

    pub fn at(self, index: f64) -> f64 {
        self.first + self.step * index
    }
}

pub(super) struct Chart {
    size: Size,
    x: Axis,
    y: Axis,
    left: f64,
    marks: String,
}

impl Chart {
    pub fn new(size: Size, x: Axis, y: Axis) -> Self {
        let mut chart = Self { size, x, y, left: 0.0, marks: String::new() };
        let longest = chart.y_ticks().iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0);
        chart.left = 24.0 + 6.2 * longest.max(if size.0 == WIDE { 6 } else { 3 }) as f64;
        chart
    }

    /// A line through `points`, broken at each NaN.
    pub fn polyline(&mut self, class: &str, points: &[(f64, f64)]) {
        let runs = points.split(|(_, y)| y.is_nan()).map(|run| self.trace(run.iter().copied()));
        self.path(class, &runs.collect::<String>());
    }

    /// A line through evenly spaced values, or their envelope.
    pub fn line(&mut self, class: &str, spacing: Spacing, values: &[f64]) {
        if values.len() as f64 > 2.0 * self.plot().0 {
            return self.band(&format!("{class} envelope"), spacing, values, values);
        }
        let points: Vec<_> = values.iter().enumerate().map(|(k, &value)| (spacing.at(k as f64), value)).collect();
        self.polyline(class, &points);
    }

    /// The area between two evenly spaced series.
    pub fn band(&mut self, class: &str, spacing: Spacing, low: &[f64], high: &[f64]) {
        let size = low.len().div_ceil((self.plot().0 / BIN) as usize).max(1);
        let bin = |(index, (low, high)): (usize, (&[f64], &[f64]))| {
            let x = spacing.at((index * size) as f64 + (low.len() - 1) as f64 / 2.0);
            (x, extent(low.iter().copied()).0, extent(high.iter().copied()).1)
        };
        let bins: Vec<_> = low.chunks(size).zip(high.chunks(size)).enumerate().map(bin).collect();
        let outline = |run: &[(f64, f64, f64)]| {
            self.trace(run.iter().map(|bin| (bin.0, bin.2)).chain(run.iter().rev().map(|bin| (bin.0, bin.1))))
        };
        self.path(class, &bins.split(|bin| bin.1 > bin.2).map(outline).collect::<String>());
    }

    /// A stem from zero to each value at consecutive whole numbers, or their envelope.
    pub fn stems(&mut self, class: &str, first: f64, values: &[f64]) {
        if values.len() as f64 > self.plot().0 / 1.5 {
            let [low, high] = [f64::min, f64::max].map(|end| values.iter().map(|&v| end(v, 0.0)).collect::<Vec<_>>());
            return self.band(&format!("{class} envelope"), Spacing::counting(first), &low, &high);
        }
        let stem = |(k, &value): (usize, &f64)| {
            let (x, zero) = self.place(first + k as f64, 0.0);
            let (_, y) = self.place(0.0, value);
            format!("M{x} {zero}V{y}")
        };
        self.path(class, &values.iter().enumerate().map(stem).collect::<String>());
    }

    pub fn dots(&mut self, class: &str, points: &[(f64, f64)]) {
        let dots = points.iter().map(|&point| self.trace([point].into_iter()));
        self.path(&format!("{class} dots"), &dots.collect::<String>());
    }

    /// Rectangles from their x and y ranges. An infinite end reaches the frame.
    pub fn boxes(&mut self, class: &str, boxes: impl IntoIterator<Item = ((f64, f64), (f64, f64))>) {
        let outline = |((left, right), (bottom, top))| {
            let (left, bottom) = self.place(left, bottom);
            let (right, top) = self.place(right, top);
            format!("M{left} {bottom}H{right}V{top}H{left}z")
        };
        self.path(class, &boxes.into_iter().map(outline).collect::<String>());
    }

    /// A line across the chart at `y`.
    pub fn level(&mut self, class: &str, y: f64) {
        self.polyline(class, &[(self.x.low, y), (self.x.high, y)]);
    }

    /// A line up the chart at `x`.
    pub fn upright(&mut self, class: &str, x: f64) {
        self.polyline(class, &[(x, self.y.low), (x, self.y.high)]);
    }

    /// Text just above a point.
    pub fn label(&mut self, x: f64, y: f64, text: &str) {
        let (x, y) = self.place(x, y);
        self.marks += &format!(r#"<text x="{x}" y="{}">{}</text>"#, y - 12, encode_text(text));
    }

    /// SVG that fills the plot, in its own coordinates from (0, 0) at the top left to (`side`, `side`).
    pub fn fill(&mut self, side: usize, svg: &str) {
        self.marks += &format!(r#"<svg viewBox="0 0 {side} {side}" preserveAspectRatio="none">{svg}</svg>"#);
    }

    /// The chart under its title, which is text, and over its caption, which is HTML.
    pub fn figure(&self, title: &str, caption: &str) -> String {
        let (width, height) = self.size;
        let (inner, tall) = self.plot();
        let left = self.left.round();
        let mut grid = String::new();
        let mut labels = String::new();
        for (value, label) in self.x.ticks((inner / 45.0).clamp(4.5, 13.0)) {
            let x = (left + inner * self.x.share(value)).round();
            grid += &format!("M{x} {TOP}v{}", tall + 4.0);
            labels += &format!(r#"<text x="{x}" y="{}">{}</text>"#, TOP + tall + 16.0, encode_text(&label));
        }
        labels += r#"<g text-anchor="end">"#;
        for (value, label) in self.y_ticks() {
            let y = (TOP + tall * (1.0 - self.y.share(value))).round();
            grid += &format!("M{} {y}h{}", left - 4.0, inner + 4.0);
            labels += &format!(r#"<text x="{}" y="{}">{}</text>"#, left - 7.0, y + 4.0, encode_text(&label));
        }
        let name =
            |axis: &Axis, pixels: f64| encode_text(&shortened(&axis.label, (pixels / 6.2) as usize)).into_owned();
        format!(
            r#"<figure style="width:{share}%"><h4>{title}</h4><svg viewBox="0 0 {width} {height}"><path class="grid" d="{grid}"/>{labels}</g>
<svg class="marks" x="{left}" y="{TOP}" width="{inner}" height="{tall}" viewBox="0 0 {} {}">{}</svg>
<path class="frame" d="M{left} {TOP}v{tall}h{inner}"/><text class="name" x="{}" y="{}">{}</text>
<text class="name" transform="translate(11 {})rotate(-90)">{}</text></svg><figcaption>{caption}</figcaption></figure>
"#,
            inner * UNITS,
            tall * UNITS,
            self.marks,
            left + inner / 2.0,
            height - 5.0,
            name(&self.x, inner),
            TOP + tall / 2.0,
            name(&self.y, tall + 2.0 * TOP),
            share = 100.0 * width / WIDE,
            title = encode_text(title),
        )
    }

    fn y_ticks(&self) -> Vec<(f64, String)> {
        self.y.ticks((self.plot().1 / 26.0).max(5.0))
    }

    fn plot(&self) -> Size {
        (self.size.0 - self.left.round() - RIGHT, self.size.1 - TOP - BOTTOM)
    }

    fn place(&self, x: f64, y: f64) -> (i32, i32) {
        let units = |share: f64, pixels: f64| (share.clamp(-1.0, 2.0) * pixels * UNITS).round() as i32;
        (units(self.x.share(x), self.plot().0), units(1.0 - self.y.share(y), self.plot().1))
    }

    /// Path data in relative steps. A single point is a step of no length, which a round cap shows.
    fn trace(&self, points: impl Iterator<Item = (f64, f64)>) -> String {
        let points: Vec<_> = points.map(|(x, y)| self.place(x, y)).collect();
        let Some((x, y)) = points.first() else { return String::new() };
        let steps = points.windows(2).map(|pair| format!(" {} {}", pair[1].0 - pair[0].0, pair[1].1 - pair[0].1));
        format!("M{x} {y}l0 0{}", steps.collect::<String>().replace(" -", "-"))
    }

    fn path(&mut self, class: &str, data: &str) {
        self.marks += &format!(r#"<path class="{class}" d="{data}"/>"#);
    }
}

/// `text`, cut to at most `most` characters.
pub(super) fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most { text.into() } else { text.chars().take(most - 1).chain(['…']).collect() }
}

/// A legend from classes and what they stand for.
pub(super) fn legend(entries: &[(&str, &str)]) -> String {
    entries.iter().map(|(class, text)| format!(r#"<span class="key"><i class="{class}"></i>{text}</span> "#)).collect()
}

/// The ends of the 95% band around `mean`.
pub(super) fn band_ends(mean: &[f64], sd: &[f64]) -> [Vec<f64>; 2] {
    let z = crate::validation::Z95;
    [-z, z].map(|z| mean.iter().zip(sd).map(|(mean, sd)| mean + z * sd).collect())
}

/// A range that holds all of `core` and as much of `band` as leaves the core legible.
pub(super) fn with_band(core: (f64, f64), band: (f64, f64)) -> (f64, f64) {
    let room = if core.1 > core.0 { core.1 - core.0 } else { f64::INFINITY };
    (core.0.min(band.0).max(core.0 - room), core.1.max(band.1).min(core.1 + room))
}
