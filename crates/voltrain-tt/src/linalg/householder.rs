//! Blocked Householder QR, built from matrix products.
//!
//! faer's own QR skips a column once what remains of it is below 16·m·ε of its norm. That discards singular values
//! which a pseudo-inverse cut at m·ε must keep, so this one reflects every column.
//!
//! A block of reflections is `I − V T⁻¹ Vᵀ`, where T is the upper triangle of VᵀV with its diagonal halved.

use faer::linalg::householder::make_householder_in_place;
use faer::linalg::matmul::dot::inner_prod;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Conj, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::guard::worthwhile;
use super::{matmul, product, solve_lower, solve_upper};

/// Reflections per block.
pub(super) const BLOCK: usize = 48;
/// Columns that a block is applied to at once.
const STRIP: usize = 48;
/// Panels this narrow are factored column by column.
const LEAF: usize = 8;

/// The orthogonal m × m factor Q of a QR factorisation, as blocks of reflections.
pub(super) struct Reflections {
    /// V, with its unit diagonal and the zeros above it written out.
    vectors: Mat<f64>,
    /// The T of each block, side by side.
    triangles: Mat<f64>,
}

/// `a = Q [R; 0]`, with R of min(m, n) rows. The entries of `a` must be finite and far from overflow.
pub(super) fn factor(mut a: Mat<f64>, par: Par) -> (Reflections, Mat<f64>) {
    let size = a.nrows().min(a.ncols());
    let n = a.ncols();
    let mut r = Mat::zeros(size, n);
    let mut triangles = Mat::zeros(BLOCK.min(size), size);
    for start in (0..size).step_by(BLOCK) {
        let width = BLOCK.min(size - start);
        let t = triangles.submatrix_mut(0, start, width, width);
        eliminate(a.get_mut(start.., start..), t, r.get_mut(start..start + width, start..), par);
    }
    a.truncate(a.nrows(), size);
    (Reflections { vectors: a, triangles }, r)
}

impl Reflections {
    /// `Q [top; 0]`.
    pub(super) fn expand(&self, top: MatRef<'_, f64>, par: Par) -> Mat<f64> {
        let mut c = Mat::zeros(self.vectors.nrows(), top.ncols());
        c.get_mut(..top.nrows(), ..).copy_from(top);
        for (start, v, t) in self.blocks().rev() {
            reflect(v, t, c.get_mut(start.., ..), par);
        }
        c
    }

    /// The first min(m, n) rows of `Qᵀ c`.
    pub(super) fn project(&self, mut c: Mat<f64>, par: Par) -> Mat<f64> {
        for (start, v, t) in self.blocks() {
            reflect_transposed(v, t, c.get_mut(start.., ..), par);
        }
        c.truncate(self.vectors.ncols(), c.ncols());
        c
    }

    /// The first min(m, n) columns of Q.
    pub(super) fn thin(&self, par: Par) -> Mat<f64> {
        let mut q = Mat::identity(self.vectors.nrows(), self.vectors.ncols());
        for (start, v, t) in self.blocks().rev() {
            reflect(v, t, q.get_mut(start.., start..), par);
        }
        q
    }

    fn blocks(&self) -> impl DoubleEndedIterator<Item = (usize, MatRef<'_, f64>, MatRef<'_, f64>)> {
        let size = self.vectors.ncols();
        (0..size).step_by(BLOCK).map(move |start| {
            let width = BLOCK.min(size - start);
            (start, self.vectors.get(start.., start..start + width), self.triangles.submatrix(0, start, width, width))
        })
    }
}

/// `c ← (I − V T⁻¹ Vᵀ) c`.
fn reflect(v: MatRef<'_, f64>, t: MatRef<'_, f64>, c: MatMut<'_, f64>, par: Par) {
    update(v, &|weights| solve_upper(t, weights, Par::Seq), c, par);
}

/// `c ← (I − V T⁻¹ Vᵀ)ᵀ c`.
pub(super) fn reflect_transposed(v: MatRef<'_, f64>, t: MatRef<'_, f64>, c: MatMut<'_, f64>, par: Par) {
    update(v, &|weights| solve_lower(t.transpose(), weights, Par::Seq), c, par);
}

/// `c ← c − V · solve(Vᵀ c)`, in strips of columns that stay in cache through both products.
fn update(v: MatRef<'_, f64>, solve: &(dyn Fn(MatMut<'_, f64>) + Sync), c: MatMut<'_, f64>, par: Par) {
    let update_strip = |strip: MatMut<'_, f64>, v_transposed: MatRef<'_, f64>, par: Par| {
        let mut weights = product(v_transposed, strip.rb(), par);
        solve(weights.as_mut());
        matmul(strip, Accum::Add, v, weights.as_ref(), -1.0, par);
    };
    if c.ncols() <= 2 * STRIP {
        return update_strip(c, v.transpose(), par);
    }
    // Each product would otherwise repack Vᵀ.
    let v_transposed = transposed(v);
    let par = worthwhile(par, v.nrows(), v.ncols(), c.ncols());
    let mut strips = Vec::new();
    let mut rest = c;
    while rest.ncols() > 0 {
        let width = STRIP.min(rest.ncols());
        let (strip, later) = rest.split_at_col_mut(width);
        strips.push(strip);
        rest = later;
    }
    let alone = |strip| update_strip(strip, v_transposed.as_ref(), Par::Seq);
    match par {
        Par::Seq => strips.into_iter().for_each(alone),
        Par::Rayon(_) => strips.into_par_iter().for_each(alone),
    }
}

/// A copy of `aᵀ`, made in tiles so that neither side strides through memory.
pub(super) fn transposed(a: MatRef<'_, f64>) -> Mat<f64> {
    let mut copy = Mat::zeros(a.ncols(), a.nrows());
    for start in (0..a.ncols()).step_by(8) {
        let tile = a.subcols(start, 8.min(a.ncols() - start));
        for (i, row) in tile.row_iter().enumerate() {
            copy.col_as_slice_mut(i)[start..].iter_mut().zip(row.iter()).for_each(|(to, from)| *to = *from);
        }
    }
    copy
}

/// Turns as many leading columns of `a` as `t` has into V, reflects the others, and moves the finished rows to `r`.
pub(super) fn eliminate(a: MatMut<'_, f64>, mut t: MatMut<'_, f64>, r: MatMut<'_, f64>, par: Par) {
    let width = t.ncols();
    let (mut panel, mut rest) = a.split_at_col_mut(width);
    let (r_panel, mut r_rest) = r.split_at_col_mut(width);
    factor_panel(panel.rb_mut(), t.rb_mut(), r_panel, par);
    if rest.ncols() > 0 {
        reflect_transposed(panel.rb(), t.rb(), rest.rb_mut(), par);
        r_rest.copy_from(rest.rb().get(..width, ..));
        rest.get_mut(..width, ..).fill(0.0);
    }
}

/// Factors a tall panel by halves, so that most of the work is in products.
fn factor_panel(mut a: MatMut<'_, f64>, t: MatMut<'_, f64>, mut r: MatMut<'_, f64>, par: Par) {
    if a.ncols() <= LEAF {
        return factor_leaf(a, t, r);
    }
    let half = (a.ncols() / 2).next_multiple_of(LEAF);
    let (t_first, t_cross, _, t_second) = t.split_at_mut(half, half);
    eliminate(a.rb_mut(), t_first, r.rb_mut().get_mut(..half, ..), par);
    factor_panel(a.rb_mut().get_mut(half.., half..), t_second, r.get_mut(half.., half..), par);
    let (first, second) = a.rb().get(half.., ..).split_at_col(half);
    matmul(t_cross, Accum::Replace, first.transpose(), second, 1.0, par);
}

fn factor_leaf(mut a: MatMut<'_, f64>, mut t: MatMut<'_, f64>, mut r: MatMut<'_, f64>) {
    for j in 0..a.ncols() {
        let (done, rest) = a.rb_mut().get_mut(j.., ..).split_at_col_mut(j);
        let (v, later) = rest.split_at_col_mut(1);
        let mut v = v.col_mut(0);
        r[(j, j)] = std::mem::replace(&mut v[0], 1.0);
        // A column with nothing below the diagonal gets an infinite tau, which makes its reflection the identity.
        let tau = make_householder_in_place(&mut r[(j, j)], v.rb_mut().get_mut(1..)).tau;
        t[(j, j)] = tau;
        let dot = |other: faer::ColRef<'_, f64>| inner_prod(v.rb().transpose(), Conj::No, other, Conj::No);
        for (k, earlier) in done.rb().col_iter().enumerate() {
            t[(k, j)] = dot(earlier);
        }
        for (k, mut column) in later.col_iter_mut().enumerate() {
            let weight = dot(column.rb()) / tau;
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || faer::zip!(column.rb_mut(), v.rb()).for_each(|faer::unzip!(x, v)| *x -= weight * v),
            );
            r[(j, j + 1 + k)] = std::mem::take(&mut column[0]);
        }
    }
}
