//! A validation as text.

use std::fmt;

use super::{Scores, Validation};
use crate::Figure;

/// RMSE, fit, NMSE, negative log-likelihood and coverage, with a dash for any that is absent.
pub(crate) fn score_cells(scores: &Scores) -> [String; 5] {
    let fixed = |value: f64, decimals: usize, unit: &str| match value.abs() {
        ..1e6 => format!("{value:.decimals$}{unit}"),
        _ => format!("{value:.1e}{unit}"),
    };
    let cells = [
        (!scores.rmse.is_nan()).then(|| Figure(scores.rmse).to_string()),
        scores.fit_percent.map(|fit| fixed(fit, 2, "%")),
        scores.nmse_db.map(|db| fixed(db, 1, " dB")),
        scores.nll.map(|nll| fixed(nll, 3, "")),
        scores.coverage95.map(|share| fixed(100.0 * share, 1, "%")),
    ];
    cells.map(|cell| cell.unwrap_or_else(|| "-".into()))
}

impl Validation {
    /// Which rows were simulated or predicted, and which left out, as a sentence.
    pub(crate) fn scope(&self) -> String {
        let Self { total_rows, records, skip, skipped_rows, .. } = self;
        let run = match self.horizon {
            None => "Free simulation of".into(),
            Some(1) => "Prediction 1 step ahead of the measured outputs, for".into(),
            Some(horizon) => format!("Prediction {horizon} steps ahead of the measured outputs, for"),
        };
        let mut scope = match records {
            1 => format!("{run} {total_rows} rows; {skipped_rows} warm-up rows left out."),
            _ => format!(
                "{run} {total_rows} rows in {records} records; {skipped_rows} warm-up rows left out (the first {skip} of each)."
            ),
        };
        if self.end_skip > 0 {
            scope += &format!(" So are the last {}, since the model reads ahead.", self.end_skip);
        }
        match self.initial_rows {
            0 => scope,
            rows => format!("{scope} The measured outputs of the first {rows} rows set the state."),
        }
    }
}

/// The scores, the findings and the excursions.
impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.scope())?;
        if self.training_data {
            writeln!(f, "This is the training data, so the scores flatter the model.")?;
        }
        let error = if self.horizon.is_some() { "prediction RMSE" } else { "RMSE" };
        let mut rows = vec![["output", "rows", error, "fit", "NMSE", "NLL", "in 95% band"].map(String::from).to_vec()];
        let row = |name: &str, count: String, scores| [&[name.into(), count][..], &score_cells(scores)].concat();
        for output in &self.outputs {
            rows.push(row(&output.name, output.rows.to_string(), &output.scores));
            rows.extend(output.linear.iter().map(|linear| row("  linear model", String::new(), linear)));
        }
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        for row in &rows {
            write!(f, "\n{}{}", row[0], " ".repeat(width(0) - row[0].chars().count()))?;
            (1..row.len()).try_for_each(|column| write!(f, "  {:>1$}", row[column], width(column)))?;
        }
        for output in self.outputs.iter().filter(|output| !output.findings.is_empty()) {
            write!(f, "\n\n{}:", output.name)?;
            for finding in &output.findings {
                write!(f, "\n  {} {finding}", if finding.caution { '!' } else { '-' })?;
            }
        }
        if !self.excursions.is_empty() {
            writeln!(f)?;
        }
        let mut excursions = self.excursions.iter();
        excursions.try_for_each(|excursion| write!(f, "\n{} {excursion}", if excursion.slight { '-' } else { '!' }))
    }
}
