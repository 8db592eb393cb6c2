//! Sums, products and norms, without leaving the train format. Costs are per core, for mode I and ranks R.

use faer::{Accum, Mat, MatMut, MatRef};

use super::TensorTrain;
use crate::error::{check_equal, check_finite, check_index};
use crate::{Core, Result, linalg, size};

impl TensorTrain {
    /// The Frobenius norm, or infinity if that overflows.
    ///
    /// It is read from the centre if there is one, and otherwise found by QR, O(I R³). Unlike the root of an inner
    /// product, this stays accurate for the difference of two nearly equal trains.
    pub fn norm(&self) -> f64 {
        match self.centre {
            Some(centre) => self.cores[centre].left_unfolding().norm_l2(),
            None => self.norm_by_qr().unwrap_or(f64::INFINITY),
        }
    }

    fn norm_by_qr(&self) -> Result<f64> {
        let par = linalg::threads();
        let mut centre = self.cores[0].clone();
        for core in &self.cores[1..] {
            let factor = linalg::triangular_factor(centre.left_unfolding().to_owned(), par)?;
            centre = core.absorb_left(factor.as_ref(), par)?;
        }
        Ok(centre.left_unfolding().norm_l2())
    }

    /// The sum over all entries, the leading index included, of the elementwise product. O(I R³).
    pub fn inner(&self, other: &Self) -> Result<f64> {
        self.check_same_shape(other)?;
        let par = linalg::threads();
        let contract = |ours: &Core, theirs: &Core| -> Result<Mat<f64>> {
            size::entries(&[ours.right(), theirs.right()])?;
            Ok(linalg::product(ours.left_unfolding().transpose(), theirs.left_unfolding(), par))
        };
        let mut overlap = contract(&self.cores[0], &other.cores[0])?;
        for (ours, theirs) in self.cores.iter().zip(&other.cores).skip(1) {
            overlap = contract(ours, &theirs.absorb_left(overlap.as_ref(), par)?)?;
        }
        check_finite("the inner product", overlap.col_as_slice(0))?;
        Ok(overlap[(0, 0)])
    }

    /// The tensor times `factor`, which goes into the centre, or into the first core if there is none.
    ///
    /// As with `f64`, a factor that is not finite, or that overflows, gives entries that are not finite.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        let mut train = self.clone();
        train.cores[self.centre.unwrap_or(0)].data_mut().iter_mut().for_each(|x| *x *= factor);
        train
    }

    /// The sum of two tensors of the same shape. Inner ranks add; [`round`](Self::round) brings them down again.
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.check_same_shape(other)?;
        let cores = self.cores.iter().zip(&other.cores).enumerate().map(|(d, (ours, theirs))| {
            // The two cores sit on a block diagonal, except that they share the train's outer bonds.
            let top = if d == 0 { 0 } else { ours.left() };
            let side = if d + 1 == self.order() { 0 } else { ours.right() };
            let mut sum = Core::zeros(top + theirs.left(), ours.mode(), side + theirs.right())?;
            for i in 0..ours.mode() {
                sum.slice_mut(i).get_mut(..ours.left(), ..ours.right()).copy_from(ours.slice(i));
                let mut block = sum.slice_mut(i).get_mut(top.., side..);
                block += theirs.slice(i);
            }
            Ok(sum)
        });
        Self::new(cores.collect::<Result<_>>()?)
    }

    /// The elementwise product of two tensors of the same shape. Inner ranks multiply, O(I R⁴).
    pub fn hadamard(&self, other: &Self) -> Result<Self> {
        self.check_same_shape(other)?;
        let cores = self.cores.iter().zip(&other.cores).enumerate().map(|(d, (ours, theirs))| {
            // Each slice is a Kronecker product, except that the leading index is shared.
            let left = if d == 0 { ours.left() } else { ours.left().saturating_mul(theirs.left()) };
            let mut product = Core::zeros(left, ours.mode(), ours.right().saturating_mul(theirs.right()))?;
            for (column, out) in product.data_mut().chunks_exact_mut(left).enumerate() {
                let i = column % ours.mode();
                let b = column / ours.mode();
                let x = ours.fibre(i, b % ours.right());
                let y = theirs.fibre(i, b / ours.right());
                if d == 0 {
                    out.iter_mut().zip(x.iter().zip(y)).for_each(|(out, (x, y))| *out = x * y);
                } else {
                    for (out, y) in out.chunks_exact_mut(x.len()).zip(y) {
                        out.iter_mut().zip(x).for_each(|(out, x)| *out = x * y);
                    }
                }
            }
            Ok(product)
        });
        Self::new(cores.collect::<Result<_>>()?)
    }

    /// Applies `matrix` (new mode × old mode) to the index of core `d`. The centre is kept if it is `d`.
    pub fn mode_product(&self, d: usize, matrix: MatRef<'_, f64>) -> Result<Self> {
        check_index("core", d, self.order())?;
        let old = &self.cores[d];
        check_equal("the number of columns of the matrix", matrix.ncols(), old.mode())?;
        let left = old.left();
        let mode = matrix.nrows();
        let par = linalg::threads();
        let mut new = Core::zeros(left, mode, old.right())?;
        for (b, block) in new.data_mut().chunks_exact_mut(left * mode).enumerate() {
            let block = MatMut::from_column_major_slice_mut(block, left, mode);
            let source = old.right_unfolding().subcols(b * old.mode(), old.mode());
            linalg::matmul(block, Accum::Replace, source, matrix.transpose(), 1.0, par);
        }
        check_finite("the mode product", new.data())?;
        let mut train = self.clone();
        train.cores[d] = new;
        train.centre = self.centre.filter(|&centre| centre == d);
        Ok(train)
    }
}
