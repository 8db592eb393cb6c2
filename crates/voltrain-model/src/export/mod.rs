//! The mean of a model as C source, as an FMU and as JSON. All evaluate the program that the stream does.

mod c;
mod fmu;
mod json;
mod numbers;
mod product;
mod statespace;

pub use c::DEFAULT_C_PREFIX;
pub use fmu::FmuOptions;
pub use numbers::Precision;

use faer::Mat;
use voltrain_lift::Lifting;

/// The lag basis as features × lags, with the lags in the order of equation (4): all inputs at one lag, then the next.
fn filters(lifting: &Lifting) -> Option<Mat<f64>> {
    let basis = lifting.basis()?;
    let inputs = lifting.inputs();
    let entry = |feature, lag: usize| basis[(lag % inputs * lifting.memory() + lag / inputs, feature)];
    Some(Mat::from_fn(basis.ncols(), basis.nrows(), entry))
}
