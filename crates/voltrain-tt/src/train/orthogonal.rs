//! The orthogonality centre: moving it, and replacing cores without losing it.

use faer::{MatRef, Par};

use super::{TensorTrain, check_bond};
use crate::error::{check_equal, check_index};
use crate::{Core, Error, Result, linalg};

/// How far a stored core's Gram matrix may be from the identity, in any entry. Rounding leaves far less.
const ORTHOGONALITY_TOLERANCE: f64 = 1e-12;

impl TensorTrain {
    /// Makes `centre` the orthogonality centre, leaving the tensor as it is.
    ///
    /// Cores before the centre get orthonormal columns in their left unfolding, and cores after it orthonormal rows in
    /// their right unfolding, so the centre alone carries the norm. From a known centre, each step is one thin QR that
    /// touches two cores, O(I R³). A bond larger than its unfolding allows shrinks. The result does not depend on the
    /// number of threads.
    pub fn orthogonalise(&mut self, centre: usize) -> Result<()> {
        check_index("core", centre, self.order())?;
        let (first, last) = self.centre.take().map_or((0, self.order() - 1), |known| (known, known));
        for d in first..centre {
            (self.cores[d], self.cores[d + 1]) = shift_right(&self.cores[d], &self.cores[d + 1])?;
        }
        for d in (centre..last).rev() {
            (self.cores[d], self.cores[d + 1]) = shift_left(&self.cores[d], &self.cores[d + 1])?;
        }
        self.centre = Some(centre);
        Ok(())
    }

    /// Replaces core `d` by one of the same shape. The centre is kept if it is `d`, and forgotten otherwise.
    pub fn set_core(&mut self, d: usize, core: Core) -> Result<()> {
        check_index("core", d, self.order())?;
        self.check_replacement(d, &core)?;
        check_equal("the left rank of the new core", core.left(), self.cores[d].left())?;
        check_equal("the right rank of the new core", core.right(), self.cores[d].right())?;
        self.cores[d] = core;
        self.centre = self.centre.filter(|&centre| centre == d);
        Ok(())
    }

    /// Replaces cores `d` and `d + 1`, with any rank between them.
    ///
    /// The train's centre must be one of the two. Afterwards it is `centre`, also one of the two, because the other is
    /// orthogonalised. On an error the train is unchanged.
    pub fn set_pair(&mut self, d: usize, first: Core, second: Core, centre: usize) -> Result<()> {
        check_index("bond", d, self.order() - 1)?;
        for centre in [self.centre, Some(centre)] {
            if centre != Some(d) && centre != Some(d + 1) {
                return Err(Error::CentreOutsidePair { first: d, centre });
            }
        }
        self.check_replacement(d, &first)?;
        self.check_replacement(d + 1, &second)?;
        check_equal("the left rank of the new pair", first.left(), self.cores[d].left())?;
        check_equal("the right rank of the new pair", second.right(), self.cores[d + 1].right())?;
        check_bond(d, &first, &second)?;
        let shift = if centre == d { shift_left } else { shift_right };
        (self.cores[d], self.cores[d + 1]) = shift(&first, &second)?;
        self.centre = Some(centre);
        Ok(())
    }

    fn check_replacement(&self, d: usize, core: &Core) -> Result<()> {
        core.check()?;
        check_equal("the mode of the new core", core.mode(), self.cores[d].mode())
    }

    pub(super) fn is_orthogonal_around(&self, centre: usize) -> bool {
        centre < self.order()
            && self.cores[..centre].iter().all(|core| has_orthonormal_columns(core.left_unfolding()))
            && self.cores[centre + 1..].iter().all(|core| has_orthonormal_columns(core.right_unfolding().transpose()))
    }
}

/// The same pair with `first` left-orthogonal.
fn shift_right(first: &Core, second: &Core) -> Result<(Core, Core)> {
    let (q, r) = linalg::qr(first.left_unfolding(), Par::Seq)?;
    let orthogonal = Core::from_unfolding(first.left(), first.mode(), q.ncols(), q.as_ref())?;
    Ok((orthogonal, second.absorb_left(r.as_ref(), Par::Seq)?))
}

/// The same pair with `second` right-orthogonal.
fn shift_left(first: &Core, second: &Core) -> Result<(Core, Core)> {
    let (q, r) = linalg::qr(second.right_unfolding().transpose(), Par::Seq)?;
    let orthogonal = Core::from_unfolding(q.ncols(), second.mode(), second.right(), q.transpose())?;
    Ok((first.absorb_right(r.transpose(), Par::Seq)?, orthogonal))
}

fn has_orthonormal_columns(a: MatRef<'_, f64>) -> bool {
    // Ruling out wide matrices first keeps the Gram matrix no larger than the core.
    if a.ncols() > a.nrows() {
        return false;
    }
    let gram = linalg::product(a.transpose(), a, Par::Seq);
    (0..a.ncols()).all(|j| (0..=j).all(|i| (gram[(i, j)] - f64::from(i == j)).abs() <= ORTHOGONALITY_TOLERANCE))
}
