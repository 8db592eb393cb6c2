//! The Volterra kernels of a train, read without expanding it.
//!
//! About a lifted row c and along directions b_j, the output is the polynomial ∏_d G_d(c + Σ_j t_j·b_j). An entry of
//! the symmetric kernel of order K that names direction j α_j times is the coefficient of t^α, times α!/K!.

use faer::{Mat, MatRef};
use voltrain_tt::{Core, TensorTrain};

use crate::block::{Column, Slices, resized};
use crate::{Error, Result};

/// The most states that one entry may need. Ten different indices take this many.
const MAX_STATES: usize = 1 << 10;

/// A train about one lifted row, along chosen directions.
#[derive(Debug, Clone)]
pub struct Expansion {
    /// The centre, then the directions, one per row.
    rows: Mat<f64>,
    /// The train with each core multiplied by `rows`.
    projected: TensorTrain,
}

impl Expansion {
    /// `centre` is a [`Lifting::steady_row`](crate::Lifting::steady_row), and each row of `directions` is a
    /// [`Lifting::slope`](crate::Lifting::slope) or a combination of slopes.
    pub fn new(train: &TensorTrain, centre: &[f64], directions: MatRef<'_, f64>) -> Result<Self> {
        Error::check_count("features per direction", centre.len(), directions.ncols())?;
        let rows = faer::concat![[MatRef::from_row_major_slice(centre, 1, centre.len())], [directions]];
        let projected = (0..train.order()).try_fold(train.clone(), |train, d| train.mode_product(d, rows.as_ref()))?;
        Ok(Self { rows, projected })
    }

    /// The entry of the symmetric kernel at the directions `indices`, for each output. O(D·K·2ᴷ·R²) at most.
    pub fn entry(&self, indices: &[usize]) -> Result<Vec<f64>> {
        let train = &self.projected;
        let outputs = self.projected.leading_rank();
        if indices.len() > train.order() {
            return Ok(vec![0.0; outputs]);
        }
        let counter = self.counter(indices)?;
        let mut values = vec![0.0; counter.states];
        let mut next = Vec::new();
        values[counter.states - 1] = counter.share;
        for (d, core) in train.cores().iter().enumerate().rev() {
            let left = core.left();
            let right = core.right();
            next.clear();
            next.resize(counter.states * left, 0.0);
            for from in counter.states_at(d, train.order()) {
                let sum = &mut next[from * left..][..left];
                for (row, to) in counter.moves(from) {
                    for (b, value) in values[to * right..][..right].iter().enumerate() {
                        let fibre = &core.data()[left * (row + core.mode() * b)..][..left];
                        sum.iter_mut().zip(fibre).for_each(|(sum, weight)| *sum += weight * value);
                    }
                }
            }
            std::mem::swap(&mut values, &mut next);
        }
        values.truncate(outputs);
        Ok(values)
    }

    /// The train whose inner product with any train of this shape is that train's [`entry`](Self::entry) for `output`.
    pub fn functional(&self, indices: &[usize], output: usize) -> Result<TensorTrain> {
        let order = self.projected.order();
        let outputs = self.projected.leading_rank();
        let width = self.rows.ncols();
        if indices.len() > order || output >= outputs {
            let what = "the order or the output of a kernel entry";
            let expected = "one that the train has";
            return Err(Error::BadValue { what, value: indices.len().max(output) as f64, expected });
        }
        let counter = self.counter(indices)?;
        let bonds: Vec<Vec<usize>> = (0..=order).map(|bond| counter.states_at(bond, order).collect()).collect();
        let cores = bonds.windows(2).enumerate().map(|(d, pair)| {
            let (left, first, gain) = if d == 0 { (outputs, output, counter.share) } else { (pair[0].len(), 0, 1.0) };
            let mut core = Core::from_fn(left, width, pair[1].len(), |_, _, _| 0.0);
            for (a, &from) in pair[0].iter().enumerate() {
                for (row, b) in
                    counter.moves(from).filter_map(|(row, to)| Some((row, pair[1].binary_search(&to).ok()?)))
                {
                    (0..width).for_each(|i| core[(first + a, i, b)] = gain * self.rows[(row, i)]);
                }
            }
            core
        });
        Ok(TensorTrain::new(cores.collect())?)
    }

    fn counter(&self, indices: &[usize]) -> Result<Counter> {
        let mut sorted = indices.to_vec();
        sorted.sort_unstable();
        let mut counter = Counter { digits: Vec::new(), states: 1, total: 0, share: 1.0 };
        for run in sorted.chunk_by(usize::eq) {
            if run[0] >= self.rows.nrows() - 1 {
                let what = "a kernel index";
                let expected = "below the number of directions";
                return Err(Error::BadValue { what, value: run[0] as f64, expected });
            }
            counter.digits.push(Digit { row: 1 + run[0], stride: counter.states, most: run.len() });
            counter.states = counter.states.saturating_mul(run.len() + 1);
            for repeat in 1..=run.len() {
                counter.total += 1;
                counter.share *= repeat as f64 / counter.total as f64;
            }
        }
        if counter.states > MAX_STATES {
            let what = "the order of a kernel entry";
            let expected = "at most 10, or repeat more of its indices";
            return Err(Error::BadValue { what, value: indices.len() as f64, expected });
        }
        Ok(counter)
    }
}

/// Counts how many of each index the cores so far have taken. A state is those counts as a mixed-radix number.
struct Counter {
    digits: Vec<Digit>,
    states: usize,
    /// K.
    total: usize,
    /// α!/K!.
    share: f64,
}

struct Digit {
    row: usize,
    stride: usize,
    most: usize,
}

impl Digit {
    fn of(&self, state: usize) -> usize {
        state / self.stride % (self.most + 1)
    }
}

impl Counter {
    /// The states that the cores before `bond` can reach and those after it can complete, in rising order.
    fn states_at(&self, bond: usize, order: usize) -> impl Iterator<Item = usize> {
        (0..self.states).filter(move |&state| {
            let placed: usize = self.digits.iter().map(|digit| digit.of(state)).sum();
            placed <= bond && self.total - placed <= order - bond
        })
    }

    /// What one core can do: the row that it takes, and the state that follows.
    fn moves(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        let open = self.digits.iter().filter(move |digit| digit.of(state) < digit.most);
        std::iter::once((0, state)).chain(open.map(move |digit| (digit.row, state + digit.stride)))
    }
}

/// Splits the output of a train into its orders about one lifted row c: the coefficients of ∏_d G_d(c + t·(u − c)).
#[derive(Debug, Clone)]
pub struct OrderSplitter {
    /// Each core, and that core at c.
    cores: Vec<(Slices, Slices)>,
    centre: Vec<f64>,
    departure: Vec<Column>,
    orders: Vec<Vec<Column>>,
    term: Vec<Column>,
    scratch: Vec<Column>,
}

impl OrderSplitter {
    /// Prepares `train` for rows about `centre`.
    pub fn new(train: &TensorTrain, centre: &[f64]) -> Result<Self> {
        let at_centre = Expansion::new(train, centre, Mat::zeros(0, centre.len()).as_ref())?.projected;
        let slices = |train: &TensorTrain| train.cores().iter().map(Slices::new).collect::<Vec<_>>();
        Ok(Self {
            cores: slices(train).into_iter().zip(slices(&at_centre)).collect(),
            centre: centre.to_vec(),
            departure: vec![Column::ZERO; centre.len()],
            orders: vec![Vec::new(); train.order() + 1],
            term: Vec::new(),
            scratch: Vec::new(),
        })
    }

    /// For each order from 0 up, one column per output. It costs (D + 1) / 2 simulations of the block.
    pub fn orders(&mut self, lifted: &[Column]) -> &[Vec<Column>] {
        for ((departure, lifted), centre) in self.departure.iter_mut().zip(lifted).zip(&self.centre) {
            departure.iter_mut().zip(lifted.iter()).for_each(|(departure, value)| *departure = value - centre);
        }
        self.orders[0] = vec![Column::ONE];
        for (done, (core, at_centre)) in self.cores.iter().rev().enumerate() {
            self.orders[done + 1] = vec![Column::ZERO; core.left];
            for order in (0..=done).rev() {
                let term = resized(&mut self.term, core.left);
                core.step_left(term, &self.departure, &self.orders[order], &mut self.scratch);
                for (sum, term) in self.orders[order + 1].iter_mut().zip(term.iter()) {
                    sum.iter_mut().zip(term.iter()).for_each(|(sum, term)| *sum += term);
                }
                at_centre.step_left(term, &[Column::ONE], &self.orders[order], &mut self.scratch);
                self.orders[order].clear();
                self.orders[order].extend_from_slice(term);
            }
        }
        &self.orders
    }
}
