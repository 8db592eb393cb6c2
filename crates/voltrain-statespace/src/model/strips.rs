//! A small matrix in strips of four rows, for products with `W` vectors at once.
//!
//! The four rows of a strip are summed side by side, so that even a single simulation fills a vector register. Each
//! sum runs from left to right and is not fused, so every machine agrees.

use std::ops::Range;

use faer::MatRef;

/// The rows of a strip. Vectors that take a product are padded to a multiple of this.
pub(crate) const STRIP: usize = 4;

/// Four entries of each of `W` vectors.
pub(crate) type Tile<const W: usize> = [[f64; W]; STRIP];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Strips {
    /// Strip by strip, and column by column within each.
    entries: Vec<[f64; STRIP]>,
    columns: usize,
    /// The size of the top left corner that is zero apart from pairs on its diagonal.
    paired: usize,
}

impl Strips {
    pub fn new(matrix: MatRef<'_, f64>, paired: usize) -> Self {
        let (rows, columns) = matrix.shape();
        let entry = |row: usize, column: usize| if row < rows { matrix[(row, column)] } else { 0.0 };
        let strip = |first| (0..columns).map(move |column| std::array::from_fn(|k| entry(first + k, column)));
        Self { entries: (0..rows).step_by(STRIP).flat_map(strip).collect(), columns, paired }
    }

    /// The columns in which a strip is not all zero: those in the paired corner, and the rest.
    #[inline(always)]
    fn read(&self, strip: usize) -> (Option<Range<usize>>, Range<usize>) {
        let own = STRIP * strip..STRIP * (strip + 1);
        if own.end <= self.paired { (Some(own), self.paired..self.columns) } else { (None, 0..self.columns) }
    }

    /// `product = self · vector`, or with `ADD`, `product += self · vector`.
    #[inline(always)]
    pub fn apply<const W: usize, const ADD: bool>(&self, vector: &[[f64; W]], product: &mut [[f64; W]]) {
        for (strip, tile) in product.as_chunks_mut().0.iter_mut().enumerate() {
            let entries = &self.entries[strip * self.columns..][..self.columns];
            let (own, rest) = self.read(strip);
            let mut sum = if ADD { *tile } else { [[0.0; W]; STRIP] };
            if let Some(own) = own {
                sum = add_products(sum, &entries[own.clone()], &vector[own]);
            }
            *tile = add_products(sum, &entries[rest.clone()], &vector[rest]);
        }
    }

    /// Room for [`Self::add_outer`].
    pub fn zeros<const W: usize>(&self) -> Vec<Tile<W>> {
        vec![[[0.0; W]; STRIP]; self.entries.len()]
    }

    /// `sums += left · rightᵀ`, lane by lane, at least wherever this matrix may not be zero.
    #[inline(always)]
    pub fn add_outer<const W: usize>(&self, left: &[[f64; W]], right: &[[f64; W]], sums: &mut [Tile<W>]) {
        for (strip, left) in left.as_chunks::<STRIP>().0.iter().enumerate() {
            let sums = &mut sums[strip * self.columns..][..self.columns];
            let (own, rest) = self.read(strip);
            if let Some(own) = own {
                add_multiples(&mut sums[own.clone()], *left, &right[own]);
            }
            add_multiples(&mut sums[rest.clone()], *left, &right[rest]);
        }
    }

    /// An entry of `sums`, over all lanes.
    pub fn total<const W: usize>(&self, sums: &[Tile<W>], row: usize, column: usize) -> f64 {
        sums[row / STRIP * self.columns + column][row % STRIP].iter().sum()
    }
}

#[inline(always)]
fn add_products<const W: usize>(mut sum: Tile<W>, weights: &[[f64; STRIP]], values: &[[f64; W]]) -> Tile<W> {
    for (weights, value) in weights.iter().zip(values) {
        for row in 0..STRIP {
            for lane in 0..W {
                sum[row][lane] += weights[row] * value[lane];
            }
        }
    }
    sum
}

#[inline(always)]
fn add_multiples<const W: usize>(sums: &mut [Tile<W>], tile: Tile<W>, factors: &[[f64; W]]) {
    for (sum, &factor) in sums.iter_mut().zip(factors) {
        for row in 0..STRIP {
            for lane in 0..W {
                sum[row][lane] += tile[row][lane] * factor[lane];
            }
        }
    }
}
