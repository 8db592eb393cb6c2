//! Linear state-space systems: joining them, delaying their inputs, and their frequency response.

use faer::{Mat, MatRef, c64};
use voltrain_statespace::Parts;

use crate::member::Tangent;
use crate::{Error, Result};

/// The most states of a system. Balancing takes about 150 n³ flops.
const MOST_STATES: usize = 3000;

/// A member's first output, and its linear part.
pub(super) type Placed = (usize, Tangent);

/// x⁺ = A x + B u, y = C x + D u.
pub(super) struct System {
    pub a: Mat<f64>,
    pub b: Mat<f64>,
    pub c: Mat<f64>,
    pub d: Mat<f64>,
}

impl System {
    /// From `[A B; C D]`.
    pub fn of_matrix(matrix: MatRef<'_, f64>, states: usize) -> Self {
        let (a, b, c, d) = matrix.split_at(states, states);
        Self { a: a.to_owned(), b: b.to_owned(), c: c.to_owned(), d: d.to_owned() }
    }

    fn matrix(&self) -> Mat<f64> {
        faer::concat![[self.a, self.b], [self.c, self.d]]
    }

    /// The sum of `tangents`, with each input's lags less its dead time. The states are
    /// their own, and then one line of past values for each input.
    pub fn joined(tangents: &[Placed], dead_times: &[usize], outputs: usize) -> Result<Self> {
        let mut lengths = vec![0; dead_times.len()];
        for &(input, lag) in tangents.iter().flat_map(|(_, tangent)| &tangent.taps) {
            lengths[input] = lengths[input].max(lag - dead_times[input]);
        }
        let own_states: usize = tangents.iter().map(|(_, tangent)| tangent.states()).sum();
        let states = own_states + lengths.iter().sum::<usize>();
        if states > MOST_STATES {
            return Err(Error::TooManyStates { states, most: MOST_STATES });
        }
        let column = |input: usize, lag: usize| match lag {
            0 => states + input,
            _ => own_states + lengths[..input].iter().sum::<usize>() + lag - 1,
        };
        let mut matrix = Mat::zeros(states + outputs, states + lengths.len());
        for (input, &length) in lengths.iter().enumerate() {
            (0..length).for_each(|lag| matrix[(column(input, lag + 1), column(input, lag))] = 1.0);
        }
        let mut first_state = 0;
        for (first_output, tangent) in tangents {
            let own = first_state..first_state + tangent.states();
            let taps = tangent.taps.iter().map(|&(input, lag)| column(input, lag - dead_times[input]));
            for (values, column) in tangent.matrix.col_iter().zip(own.clone().chain(taps)) {
                let rows = own.clone().chain(states + first_output..);
                values.iter().zip(rows).for_each(|(value, row)| matrix[(row, column)] += value);
            }
            first_state = own.end;
        }
        Ok(Self::of_matrix(matrix.as_ref(), states))
    }

    /// With each input so many samples late.
    pub fn delayed(self, delays: &[usize]) -> Result<Self> {
        let taps = delays.iter().copied().enumerate().collect();
        let tangent = Tangent { matrix: self.matrix(), taps, outputs: Vec::new(), at_rest: true };
        Self::joined(&[(0, tangent)], &vec![0; delays.len()], self.c.nrows())
    }

    /// For each input, frequencies × outputs.
    pub fn responses(&self, frequencies: &[f64]) -> Result<Vec<Mat<c64>>> {
        let mut matrix = self.matrix();
        matrix.resize_with(matrix.nrows(), matrix.ncols() + 1, |_, _| 0.0);
        let model = voltrain_statespace::Model::new(Parts::linear(self.a.nrows(), matrix))?;
        let local = model.about(&vec![0.0; model.inputs()])?;
        let response = |input: usize| {
            let parts = local.frequency_response(input, frequencies)?.mean;
            let value = |row: usize, output| c64::new(parts[(row, output)], parts[(frequencies.len() + row, output)]);
            Ok(Mat::from_fn(frequencies.len(), parts.ncols(), value))
        };
        (0..model.inputs()).map(response).collect()
    }
}
