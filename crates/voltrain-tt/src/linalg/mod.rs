//! Dense linear algebra on faer, guarded.
//!
//! - Decompositions refuse NaN and infinity at once, and accept zero and empty matrices.
//! - QR, SVD and eigendecomposition scale their input to about 1 first, so the units of the data do not matter.
//! - Every function takes its threads as an argument (see [`threads`]) and ignores them for a job too small to gain.
//!   faer's global setting is never read.
//!
//! Products and triangular solves are the inner loops of their callers. They check no values, and panic on mismatched
//! shapes as faer does.

mod cholesky;
mod guard;
mod householder;
mod minimum_norm;
mod modes;
mod products;
mod qr;
mod spectral;
mod update;

pub use self::cholesky::{Cholesky, cholesky};
pub use self::guard::threads;
pub use self::minimum_norm::minimum_norm;
pub use self::modes::{Modes, eigen};
pub use self::products::{matmul, matmul_lower, product, solve_lower, solve_upper};
pub use self::qr::{qr, triangular_factor};
pub use self::spectral::{Eigen, Svd, svd, symmetric_eigen};
pub use self::update::cholesky_update;
