//! The scores of the cases, and their totals.

use voltrain::Volterra;

use super::{Case, Scores};
use crate::accuracy::{mean, quantile};
use crate::table::{Table, percent, short};

/// A row for each case, then the totals. A fit that fails gives its reason, and is counted apart from the others.
pub fn tables(cases: &[Case], seed: u64, settings: &Volterra) -> [Table; 2] {
    let mut table = Table::new(
        "case | rows | error | noise | held out / fresh | in 95% band | truth in model band | seconds | warnings",
    );
    let mut fitted = Vec::new();
    for case in cases {
        let cells = match Scores::measure(&case.records(seed), settings) {
            Ok(scores) => cells(fitted.push_mut(scores)),
            Err(error) => format!("{}failed: {error:#}", "- | ".repeat(6)),
        };
        table.push(format!("{} | {} | {cells}", case.name, case.rows));
    }
    [table, totals(&fitted, cases.len())]
}

fn cells(scores: &Scores) -> String {
    format!(
        "{} | {} | {} | {} | {} | {:.2} | {}",
        short(scores.error),
        short(scores.noise),
        or_dash(scores.held_out_over_fresh, short),
        or_dash(scores.coverage, percent),
        or_dash(scores.truth_coverage, percent),
        scores.seconds,
        scores.warnings.join(", "),
    )
}

fn totals(fitted: &[Scores], cases: usize) -> Table {
    let log_errors: Vec<_> = fitted.iter().map(|scores| scores.error.ln()).collect();
    let ratios: Vec<_> = fitted.iter().filter_map(|scores| scores.held_out_over_fresh).collect();
    let mut table =
        Table::new("cases fitted | geometric mean error | median held out / fresh | least in 95% band | seconds");
    table.push(format!(
        "{} of {cases} | {} | {} | {} | {:.1}",
        fitted.len(),
        or_dash((!fitted.is_empty()).then(|| mean(&log_errors).exp()), short),
        or_dash((!ratios.is_empty()).then(|| quantile(ratios, 0.5)), short),
        or_dash(fitted.iter().filter_map(|scores| scores.coverage).reduce(f64::min), percent),
        fitted.iter().map(|scores| scores.seconds).sum::<f64>(),
    ));
    table
}

fn or_dash(value: Option<f64>, show: fn(f64) -> String) -> String {
    value.map_or("-".into(), show)
}
