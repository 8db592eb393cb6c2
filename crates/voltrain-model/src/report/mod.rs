//! A validation and the inside of the model as one HTML page, with inline SVG and no scripts.

mod axis;
mod chart;
mod feedback;
mod heat_map;
mod inside;
mod kernels;
mod page;
mod residuals;
mod signals;

pub use page::{Report, ReportOptions};
