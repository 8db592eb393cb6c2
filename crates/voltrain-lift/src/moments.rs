//! Second moments of the lags, from their shift structure.
//!
//! Over rows s..e, G\[i, j\] = Σₙ x(n − i)·x(n − j) obeys G\[i+1, j+1\] = G\[i, j\] + x(s−1−i)·x(s−1−j) − x(e−1−i)·x(e−1−j),
//! so the whole matrix costs O(N·M + M²) per pair of inputs rather than O(N·M²).

use faer::{Accum, Mat, MatRef, Par};
use voltrain_tt::linalg;

use crate::lifting::lag_matrix;
use crate::{Error, Lifting, Record, Result, Span};

/// ZᵀZ for Z = (x, 1, y) in the rows `spans`: the scaled lags x of `lifting` (all of one input, then the next;
/// any basis is ignored), a constant, and the outputs passed through `map(output, value)`.
pub fn lag_moments(
    lifting: &Lifting,
    records: &[Record<'_>],
    spans: &[Span],
    map: impl Fn(usize, f64) -> f64,
) -> Result<Mat<f64>> {
    let inputs = lifting.inputs();
    let memory = lifting.memory();
    let outputs = records.first().map_or(0, |record| record.outputs().ncols());
    for record in records {
        Error::check_count("inputs", inputs, record.inputs().ncols())?;
        Error::check_count("outputs", outputs, record.outputs().ncols())?;
    }
    Span::check(spans, &records.iter().map(Record::inputs).collect::<Vec<_>>())?;
    let lags = inputs * memory;
    let others = 1 + outputs;
    Error::check_size(lags + others, lags + others)?;
    // `border` is Zᵀ(current inputs, 1, y); `first` and `last` hold the lags entering and leaving each span.
    let mut border = Mat::<f64>::zeros(lags + others, inputs + others);
    let mut first = Mat::<f64>::zeros(lags, spans.len());
    let mut last = Mat::<f64>::zeros(lags, spans.len());
    let mut windows = vec![Vec::new(); inputs];
    for (k, Span { record, rows }) in spans.iter().enumerate().filter(|(_, span)| !span.rows.is_empty()) {
        let record = &records[*record];
        windows.iter_mut().enumerate().for_each(|(input, window)| lifting.window(record.inputs(), input, rows, window));
        let current = Mat::from_fn(rows.len(), inputs + others, |n, column| match column.checked_sub(inputs) {
            None => windows[column][n + memory - 1],
            Some(0) => 1.0,
            Some(output) => map(output - 1, record.outputs()[(rows.start + n, output - 1)]),
        });
        let mut add = |at: usize, columns: MatRef<'_, f64>| {
            let sums = border.subrows_mut(at, columns.ncols());
            linalg::matmul(sums, Accum::Add, columns.transpose(), current.as_ref(), 1.0, Par::Seq);
        };
        add(lags, current.subcols(inputs, others));
        for (input, window) in windows.iter().enumerate() {
            add(input * memory, lag_matrix(window, memory));
            for lag in 1..memory {
                first[(input * memory + lag, k)] = window[memory - 1 - lag];
                last[(input * memory + lag, k)] = window[window.len() - lag];
            }
        }
    }
    let mut moments = Mat::zeros(lags + others, lags + others);
    for (edge, sign) in [(&first, 1.0), (&last, -1.0)] {
        let steps = moments.submatrix_mut(0, 0, lags, lags);
        linalg::matmul(steps, Accum::Add, edge.as_ref(), edge.transpose(), sign, Par::Seq);
    }
    let border_column =
        |j: usize| if j >= lags { Some(inputs + j - lags) } else { j.is_multiple_of(memory).then_some(j / memory) };
    let border_columns: Vec<_> = (0..lags + others).map(border_column).collect();
    for j in 0..lags + others {
        for i in 0..lags + others {
            moments[(i, j)] = match (border_columns[i], border_columns[j]) {
                (_, Some(column)) => border[(i, column)],
                (Some(column), _) => border[(j, column)],
                _ => moments[(i, j)] + moments[(i - 1, j - 1)],
            };
        }
    }
    Ok(moments)
}
