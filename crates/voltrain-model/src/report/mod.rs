//! A validation and the inside of the model as one HTML page, with inline SVG and no scripts.

mod axis;
mod bode;
mod chart;
mod feedback;
mod heat_map;
mod horizons;
mod inside;
mod judged;
mod kernels;
mod page;
mod periods;
mod residuals;
mod signals;
mod spectra;
mod steady;

pub use page::{Report, ReportOptions};
