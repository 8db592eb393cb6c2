//! What happens before faer is called: choosing threads, and checking and scaling the input.

use faer::{Mat, Par};

use crate::{Error, Result};

/// Below this many multiply-adds in one call, waking threads costs more than they save.
const PARALLEL_WORK: usize = 1 << 22;

/// The threads of rayon's current pool.
pub fn threads() -> Par {
    match rayon::current_num_threads() {
        1 => Par::Seq,
        count => Par::rayon(count),
    }
}

/// `par` if a job the size of an `m × k` by `k × n` product gains from it.
pub(super) fn worthwhile(par: Par, m: usize, k: usize, n: usize) -> Par {
    if m.saturating_mul(k).saturating_mul(n) < PARALLEL_WORK { Par::Seq } else { par }
}

/// Divides `a` by a power of two, which is exact, so that its largest entry is near 1. Returns the divisor.
pub(super) fn normalise(what: &'static str, a: &mut Mat<f64>) -> Result<f64> {
    // The exponent bits alone are a power of two, and are all set for NaN and infinity.
    let exponent = |x: &f64| x.to_bits() & f64::INFINITY.to_bits();
    let largest = pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            let mut largest = 0;
            for j in 0..a.ncols() {
                largest = a.col_as_slice(j).iter().map(exponent).fold(largest, u64::max);
            }
            f64::from_bits(largest)
        },
    );
    if largest.is_infinite() {
        return Err(Error::NotFinite { what });
    }
    let scale = largest.max(f64::MIN_POSITIVE);
    multiply(a, scale.recip());
    Ok(scale)
}

/// Undoes [`normalise`] on a result.
pub(super) fn restore(what: &'static str, a: &mut Mat<f64>, scale: f64) -> Result<()> {
    multiply(a, scale);
    if a.is_all_finite() { Ok(()) } else { Err(Error::NotFinite { what }) }
}

fn multiply(a: &mut Mat<f64>, factor: f64) {
    if factor != 1.0 {
        (0..a.ncols()).for_each(|j| a.col_as_slice_mut(j).iter_mut().for_each(|x| *x *= factor));
    }
}
