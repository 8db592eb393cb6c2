//! Parsers for the values of flags. They check the form; the library checks what a setting may be.

use std::num::{IntErrorKind, ParseIntError};
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use voltrain::LagBasis;

pub fn whole<T: FromStr<Err = ParseIntError>>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|error: ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => "it is too large".into(),
        _ if "-1".parse::<T>().is_err() && text.trim().parse::<f64>().is_ok_and(|number| number < 0.0) => {
            "it cannot be negative".into()
        }
        _ => "it must be a whole number".into(),
    })
}

pub fn within<const LOW: usize, const HIGH: usize>(text: &str) -> Result<usize, String> {
    whole(text).and_then(|number| match number {
        number if (LOW..=HIGH).contains(&number) => Ok(number),
        _ => Err(format!("it must be from {LOW} to {HIGH}")),
    })
}

pub fn horizon(text: &str) -> Result<usize, String> {
    let remedy = "it must be at least 1, since a row cannot be predicted from its own measurement";
    whole(text).and_then(|horizon| if horizon > 0 { Ok(horizon) } else { Err(remedy.into()) })
}

pub fn rate(text: &str) -> Result<f64, String> {
    number(text)
        .and_then(|rate| if rate.is_normal() && rate > 0.0 { Ok(rate) } else { Err("it must be above 0".into()) })
}

pub fn number(text: &str) -> Result<f64, String> {
    text.trim().parse().map_err(|_| "it must be a number, such as 0.5 or 1e-3".into())
}

/// One of the library's named choices, which `--help` and completions then list.
pub fn choice<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = voltrain::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

pub fn laguerre(text: &str) -> Result<LagBasis, String> {
    let parts = text.split_once(',').and_then(|(pole, count)| number(pole).ok().zip(whole(count).ok()));
    let (pole, functions) = parts.ok_or("it must be a pole and a number of functions, such as 0.8,6")?;
    Ok(LagBasis::Laguerre { pole, functions })
}
