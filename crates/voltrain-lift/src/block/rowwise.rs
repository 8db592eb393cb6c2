//! Sample-by-sample products of columns.

use pulp::{Arch, Simd, WithSimd};

use super::{BLOCK, Column};

/// `out[j]` = `columns[j]` ∘ `by`.
pub fn multiply(out: &mut [Column], columns: &[Column], by: &Column) {
    assert_eq!(out.len(), columns.len());
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (out, column) in out.iter_mut().zip(columns) {
                for n in 0..BLOCK {
                    out.0[n] = column.0[n] * by.0[n];
                }
            }
        },
    );
}

/// The row-wise Kronecker product: `out[a + fast.len()·b]` = `fast[a]` ∘ `slow[b]`.
pub fn row_kron(out: &mut [Column], fast: &[Column], slow: &[Column]) {
    assert_eq!(out.len(), fast.len() * slow.len());
    out.chunks_mut(fast.len()).zip(slow).for_each(|(out, by)| multiply(out, fast, by));
}

/// `out` = Σⱼ `strided[j·stride]` ∘ `dense[j]`, over all of `dense`.
pub fn sum_products(out: &mut Column, strided: &[Column], stride: usize, dense: &[Column]) {
    Arch::new().dispatch(SumProducts { out, strided, stride, dense });
}

struct SumProducts<'a> {
    out: &'a mut Column,
    strided: &'a [Column],
    stride: usize,
    dense: &'a [Column],
}

impl WithSimd for SumProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Fourteen running sums fit in the registers of every instruction set, and divide a column in each.
        const V: usize = 14;
        for (strip, out) in S::as_mut_simd_f64s(&mut self.out.0).0.chunks_exact_mut(V).enumerate() {
            let mut sums = [simd.splat_f64s(0.0); V];
            for (j, dense) in self.dense.iter().enumerate() {
                let a = &S::as_simd_f64s(&self.strided[j * self.stride].0).0[strip * V..][..V];
                let b = &S::as_simd_f64s(&dense.0).0[strip * V..][..V];
                for v in 0..V {
                    sums[v] = simd.mul_add_e_f64s(a[v], b[v], sums[v]);
                }
            }
            out.copy_from_slice(&sums);
        }
    }
}
