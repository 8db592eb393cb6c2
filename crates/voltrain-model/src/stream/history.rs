//! The last inputs of a stream. Before the first sample, each has its first value.

#[derive(Debug, Clone)]
pub(super) struct History {
    inputs: usize,
    /// A ring of samples, whose number is a power of two.
    values: Vec<f64>,
    mask: usize,
    pushed: u64,
}

impl History {
    /// Holds the present sample and `reach` before it.
    pub fn new(inputs: usize, reach: usize) -> Self {
        let length = (reach + 1).next_power_of_two();
        Self { inputs, values: vec![0.0; length * inputs], mask: length - 1, pushed: 0 }
    }

    pub fn reset(&mut self) {
        self.pushed = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.pushed == 0
    }

    #[inline]
    pub fn push(&mut self, sample: &[f64]) {
        if self.pushed == 0 {
            self.values.chunks_exact_mut(self.inputs).for_each(|place| place.copy_from_slice(sample));
        }
        self.pushed += 1;
        let start = self.start(0);
        self.values[start..].iter_mut().zip(sample).for_each(|(to, from)| *to = *from);
    }

    /// An input so many samples back.
    #[inline]
    pub fn get(&self, input: usize, lag: usize) -> f64 {
        self.values[self.start(lag) + input]
    }

    /// The samples that it holds and that were really pushed, oldest first.
    pub fn samples(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        let count = self.pushed.min(self.mask as u64 + 1) as usize;
        (0..count).rev().map(|lag| &self.values[self.start(lag)..][..self.inputs])
    }

    #[inline]
    fn start(&self, lag: usize) -> usize {
        ((self.pushed as usize).wrapping_sub(lag) & self.mask) * self.inputs
    }
}
