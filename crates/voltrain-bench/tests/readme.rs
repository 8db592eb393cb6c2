//! The accuracy that the README claims for the default fit.

use anyhow::{Context, Result};
use voltrain::Volterra;
use voltrain_bench::accuracy::Split;

const ERROR_TOLERANCE: f64 = 0.15;
const COVERAGE_TOLERANCE: f64 = 0.03;

/// A row of the README's table. Errors are in the record's own units.
#[derive(Debug)]
struct Claim {
    record: String,
    rows: usize,
    error: f64,
    /// The highest error of several seeds over the lowest.
    spread: f64,
    linear_error: f64,
    coverage: f64,
}

fn claims() -> Result<Vec<Claim>> {
    let readme = include_str!("../../../README.md");
    let mut table = readme.lines().skip_while(|line| !line.starts_with("| record |"));
    let header = cells(table.next().context("the README has no table of records")?);
    let claim = |line| {
        let row = cells(line);
        let cell = |title: &str| {
            let column = header.iter().position(|&cell| cell == title).with_context(|| format!("no column {title}"))?;
            anyhow::Ok(row[column])
        };
        let figure = |title| quantity(cell(title)?).with_context(|| format!("{title} in {line}"));
        let range: Vec<f64> = cell("over seeds")?.split(' ').filter_map(|word| word.parse().ok()).collect();
        Ok(Claim {
            record: row[0].into(),
            rows: figure("rows")? as usize,
            error: figure("test RMSE")?,
            spread: range[1] / range[0],
            linear_error: figure("linear model")?,
            coverage: figure("inside the 95% band")?,
        })
    };
    table.skip(1).take_while(|line| line.starts_with('|')).map(claim).collect()
}

fn cells(line: &str) -> Vec<&str> {
    line.trim_matches('|').split('|').map(str::trim).collect()
}

fn quantity(cell: &str) -> Result<f64> {
    let units = [(" mV", 1e-3), (" mm", 1e-3), (" µm", 1e-6), ("%", 1e-2)];
    let scaled = units.into_iter().find_map(|(unit, scale)| Some((cell.strip_suffix(unit)?, scale)));
    let (number, scale) = scaled.unwrap_or((cell, 1.0));
    Ok(number.replace(',', "").parse::<f64>()? * scale)
}

#[test]
fn the_table_can_be_read() {
    let claims = claims().unwrap();
    assert!(claims.len() >= 3, "{claims:?}");
    assert!(claims.iter().all(|claim| claim.error <= claim.linear_error && claim.coverage <= 1.0), "{claims:?}");
}

/// A figure that is too modest fails as well, since the README is then stale.
#[test]
#[ignore = "needs the folder of real records in VOLTRAIN_DATA"]
fn the_default_fit_gives_the_figures() {
    for claim in claims().unwrap() {
        let split = Split::load(&crate::data(), &claim.record).unwrap();
        assert_eq!(split.train[0].nrows(), claim.rows, "{claim:?}");
        let model = split.fit(&Volterra::new()).unwrap();
        let simulation = split.simulate(&model).unwrap();

        let error = split.rmse(simulation.mean());
        let linear_error = split.error_of(&model.linear().unwrap()).unwrap();
        let coverage = split.coverage(simulation.mean(), simulation.sd().unwrap());
        // Other vector instructions round differently, which can send the search as far off as another seed does.
        let factor = (1.0 + ERROR_TOLERANCE) * claim.spread.powi(2);
        assert!((1.0 / factor..factor).contains(&(error / claim.error)), "{error} for {claim:?}");
        assert!((linear_error / claim.linear_error - 1.0).abs() < ERROR_TOLERANCE, "{linear_error} for {claim:?}");
        assert!(
            (coverage - claim.coverage).abs() < claim.spread.powi(2) * COVERAGE_TOLERANCE,
            "{coverage} for {claim:?}"
        );
    }
}
