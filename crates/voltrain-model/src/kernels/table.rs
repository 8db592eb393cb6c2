//! Choosing kernel entries: tables, slices, diagonals and single ones.

use faer::MatRef;

use super::Estimates;
use crate::member::digits;
use crate::{Error, Model, Result, Tap};

/// The most entries per output in one table or slice.
pub const MAX_KERNEL_ENTRIES: usize = 2_000_000;

/// The symmetric Volterra kernels of a model about an operating point u⁰, in the units of the data:
///
/// y\[n\] = h₀ + Σ h₁\[i\]·v\[i\] + Σ Σ h₂\[i, j\]·v\[i\]·v\[j\] + …, where v\[(input, lag)\] = u_input\[n − lag\] − u⁰_input.
///
/// [`Model::kernels`] makes one. A train's kernels are zero above its order and beyond its memory. A state-space
/// member's go on, and describe it until a branch crosses a knot. If it does not settle at u⁰, it has only the first.
#[derive(Debug, Clone)]
pub struct Kernels<'a> {
    pub(super) model: &'a Model,
    pub(super) levels: Vec<f64>,
    pub(super) bands: bool,
    taps: Vec<Tap>,
}

/// Entries of one kernel.
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    fixed: Vec<Tap>,
    axis: Vec<Tap>,
    /// The indices that run over `axis` independently, and how often each is repeated.
    free: usize,
    repeats: usize,
    values: Estimates,
}

impl Kernel {
    /// The number of indices of each entry.
    pub fn order(&self) -> usize {
        self.fixed.len() + self.free * self.repeats
    }

    /// The number of entries per output.
    pub fn entries(&self) -> usize {
        self.values.mean.nrows()
    }

    /// The values that each free index runs over.
    pub fn axis(&self) -> &[Tap] {
        &self.axis
    }

    /// The indices of an entry, the fixed ones first. The last runs fastest from one entry to the next.
    pub fn taps(&self, entry: usize) -> impl Iterator<Item = Tap> {
        let free = digits(entry, self.axis.len(), self.free);
        self.fixed.iter().copied().chain(free.flat_map(|j| std::iter::repeat_n(self.axis[j], self.repeats)))
    }

    /// The expected values, as entries × outputs.
    pub fn mean(&self) -> MatRef<'_, f64> {
        self.values.mean()
    }

    /// Their standard deviations, if the model has bands.
    pub fn sd(&self) -> Option<MatRef<'_, f64>> {
        self.values.sd()
    }
}

impl Model {
    /// The kernels about u = 0, over every lag that a member reaches.
    pub fn kernels(&self) -> Kernels<'_> {
        let lags = |input| self.lags(self.members.iter(), input).map(move |lag| Tap { input, lag });
        let levels = vec![0.0; self.inputs.len()];
        let taps = (0..self.inputs.len()).flat_map(lags).collect();
        Kernels { model: self, levels, bands: self.has_bands(), taps }
    }
}

impl Kernels<'_> {
    /// Expands about constant inputs at `levels`, one per input, such as [`Model::operating_point`].
    pub fn about(self, levels: &[f64]) -> Result<Self> {
        voltrain_lift::Error::check_count("input levels", self.levels.len(), levels.len())?;
        match levels.iter().find(|level| !level.is_finite()) {
            Some(level) => Err(Error::bad_setting("an input level", level, "finite")),
            None => Ok(Self { levels: levels.to_vec(), ..self }),
        }
    }

    /// Lets free indices run over `taps` only: one input, the first lags, or every tenth.
    pub fn over(self, taps: &[Tap]) -> Result<Self> {
        self.check(taps)?;
        if taps.is_empty() {
            return Err(Error::bad_setting("the number of lags", 0, "at least 1"));
        }
        Ok(Self { taps: taps.to_vec(), ..self })
    }

    /// Leaves out the standard deviations, which cost far more than the means.
    #[must_use]
    pub fn without_bands(self) -> Self {
        Self { bands: false, ..self }
    }

    /// The values that each free index runs over. Unless chosen, all lags of one input, then of the next.
    pub fn axis(&self) -> &[Tap] {
        &self.taps
    }

    /// The whole kernel, with every order of the indices listed. Refused past [`MAX_KERNEL_ENTRIES`].
    pub fn table(&self, order: usize) -> Result<Kernel> {
        self.slice(order, &[])
    }

    /// The one entry at `taps`, whose number is the order.
    pub fn entry(&self, taps: &[Tap]) -> Result<Kernel> {
        self.slice(taps.len(), taps)
    }

    /// The entries whose first indices are `fixed`. Refused past [`MAX_KERNEL_ENTRIES`].
    pub fn slice(&self, order: usize, fixed: &[Tap]) -> Result<Kernel> {
        self.check(fixed)?;
        let free = order.checked_sub(fixed.len());
        let free = free.ok_or(Error::bad_setting("the number of fixed indices", fixed.len(), "at most the order"))?;
        let entries = (self.taps.len() as f64).powf(free as f64).round();
        if entries > MAX_KERNEL_ENTRIES as f64 {
            return Err(Error::KernelTooLarge { order, entries });
        }
        let axis = if free == 0 { &self.taps[..1] } else { &self.taps };
        let values = self.model.estimate(entries as usize, order == 0, self.bands, |member| {
            member.expand(&self.levels, self.bands)?.slice(&self.for_members(fixed), &self.for_members(axis), free)
        })?;
        Ok(Kernel { fixed: fixed.to_vec(), axis: self.taps.clone(), free, repeats: 1, values })
    }

    /// The entries whose indices are all the same.
    pub fn diagonal(&self, order: usize) -> Result<Kernel> {
        if order < 2 {
            return self.table(order);
        }
        let values = self.model.estimate(self.taps.len(), false, self.bands, |member| {
            member.expand(&self.levels, self.bands)?.diagonal(&self.for_members(&self.taps), order)
        })?;
        Ok(Kernel { fixed: Vec::new(), axis: self.taps.clone(), free: 1, repeats: order, values })
    }

    /// Members count lags from [`Model::lead`] samples ahead.
    fn for_members(&self, taps: &[Tap]) -> Vec<Tap> {
        taps.iter().map(|&tap| Tap { lag: tap.lag.saturating_add_unsigned(self.model.lead), ..tap }).collect()
    }

    pub(super) fn check(&self, taps: &[Tap]) -> Result<()> {
        match taps.iter().find(|tap| tap.input >= self.levels.len()) {
            Some(tap) => Err(Error::bad_setting("the input of a kernel index", tap.input, "one of the model's inputs")),
            None => Ok(()),
        }
    }
}
